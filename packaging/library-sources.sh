#!/usr/bin/env bash
# Usage: packaging/library-sources.sh FOLDER BUILD...
# Packs the source of the statically linked libraries that are under the LGPL, which whoever passes
# the binaries on must offer with them. It comes from the system's own apt sources.
# shellcheck source=packaging/common.sh
. packaging/common.sh
name=auger-$version-library-sources
wanted=$(for build in "${@:2}"; do included_packages "$build"; done |
    awk '$2 ~ /^(elfutils|libiberty|libcsv)$/ { print $2 "=" $3 }' | sort -u)

# Lists of its own, so that the system's stay as they are and root is not needed.
mkdir -p "$work/$name" "$work/lists/partial" "$work/none"
# shellcheck disable=SC2016
apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) main' \
    'Identifier: Packages' | grep -F " $(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" |
    sort -u >"$work/sources.list"
apt=(apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts="$work/none"
    -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/none" -o APT::Sandbox::User="$(id -un)")
"${apt[@]}" update
# shellcheck disable=SC2086
(cd "$work/$name" && "${apt[@]}" source --download-only $wanted >/dev/null)
pack "$name" "$1"
