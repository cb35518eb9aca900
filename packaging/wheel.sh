#!/usr/bin/env bash
# Usage: packaging/wheel.sh FOLDER
# Makes the wheel of the Python module, from a copy, since setuptools writes beside the source.
# shellcheck source=packaging/common.sh
. packaging/common.sh

cp -R bindings/python/. LICENSE "$work"
"${PYTHON:-python3}" -m pip wheel -q --no-index --no-deps --no-build-isolation --no-cache-dir \
    --disable-pip-version-check -w "$1" "$work"
