#!/bin/sh
# Installs more Pythons, and IMP, from conda-forge into build/pythons/, where the tests find them.
# Without micromamba, or for one that cannot be had, the tests go on with the Pythons at hand.
set -eu
cd "$(dirname "$0")/.."
command -v micromamba >/dev/null 2>&1 || exit 0

while read -r name package; do
    # pyenv's build of the same version serves as well.
    set -- "$HOME/.pyenv/versions/$name".*
    if [ -d "$1" ] || [ -d "build/pythons/$name" ]; then
        continue
    fi
    if ! timeout 240 micromamba create -q -y -p "$PWD/build/pythons/$name" -c conda-forge \
        "$package" </dev/null >/dev/null; then
        echo "could not install $package: its tests will not run" >&2
        rm -rf "build/pythons/$name"
    fi
done <<LIST
3.8 python=3.8
3.9 python=3.9
3.10 python=3.10
3.12 python=3.12
3.13 python=3.13
3.14 python=3.14
3.14t python-freethreading=3.14
3.15 python=3.15
imp imp
LIST
