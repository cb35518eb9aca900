#!/usr/bin/env bash
# Installs Intel's ITT library and NVIDIA's NVTX headers from conda-forge into build/annotations.
# Without micromamba, or if they cannot be had, the tests that need them are reported as skipped.
set -euo pipefail
cd "$(dirname "$0")/.."
command -v micromamba >/dev/null 2>&1 || exit 0
[ ! -e build/annotations/lib/libittnotify.a ] || exit 0

if ! timeout 240 micromamba create -q -y --no-deps -p "$PWD/build/annotations" -c conda-forge \
    ittapi ittapi-static cuda-nvtx-dev >/dev/null; then
    echo "ittapi and NVTX could not be installed, so their tests will be skipped" >&2
fi
