#!/usr/bin/env bash
# Usage: packaging/source.sh FOLDER
# Makes the source tarball: the files that git knows, and the viewer ready built.
# shellcheck source=packaging/common.sh
. packaging/common.sh
name=auger-$version

[ -e .git ] || fail "packages are made from a git checkout"
mkdir -p "$work/$name/viewer/built"
git ls-files -z | xargs -0 cp -P --parents -t "$work/$name"
scripts/bundle-viewer.sh "$work/$name/viewer/built/viewer"
[ -s "$work/$name/viewer/built/viewer.js" ] || fail "the viewer could not be built"
pack "$name" "$1"
