#!/usr/bin/env bash
# Makes build/conda, a channel with the packages auger and auger-labels, from build/packages.
cd "$(dirname "$0")/../.." || exit
# shellcheck source=packaging/common.sh
. packaging/common.sh
PATH=$PATH:$PWD/build/rattler-build/bin

command -v rattler-build >/dev/null ||
    micromamba create -q -y -p "$PWD/build/rattler-build" -c conda-forge rattler-build </dev/null
AUGER_VERSION=$version rattler-build build -r packaging/conda/recipe.yaml -c conda-forge \
    --output-dir build/conda
