#!/bin/sh
# Installs py-spy and gprof2dot from conda-forge into build/peers, for the benchmarks and the tests.
# Without micromamba, or if they cannot be had, what needs them is reported as skipped.
set -eu
cd "$(dirname "$0")/.."
command -v micromamba >/dev/null 2>&1 || exit 0
[ ! -e build/peers/bin/py-spy ] || exit 0

timeout 240 micromamba create -q -y -p "$PWD/build/peers" -c conda-forge py-spy gprof2dot \
    >/dev/null || echo "py-spy and gprof2dot could not be installed, and will be skipped" >&2
