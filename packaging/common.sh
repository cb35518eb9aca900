# What the packaging scripts share. They run at the top of the checkout.
# shellcheck shell=bash disable=SC2034
set -euo pipefail
umask 022
export LC_ALL=C

version=$(sed -n 's/^project(auger VERSION \([0-9.]*\) .*/\1/p' CMakeLists.txt)
oldest_glibc=2.28

# Every file is dated as the last commit, so that one commit always gives the same packages.
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
    echo "$0: $*" >&2
    exit 1
}

# pack NAME FOLDER: packs $work/NAME as FOLDER/NAME.tar.gz.
pack() {
    tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mode=go=u-w \
        --mtime="@$SOURCE_DATE_EPOCH" -cf - "$1" | gzip -n >"$2/$1.tar.gz"
}

# cached BUILD NAME: a setting of that build.
cached() {
    sed -n "s/^$2:[A-Z]*=//p" "$1/CMakeCache.txt"
}

# newest_glibc PREFIX: the highest version of glibc that any binary there needs.
newest_glibc() {
    find "$1/bin" "$1/lib" -type f \( -name '*.so*' -o -name auger -o -name signal-witness \) \
        -exec readelf -VW {} + |
        sed -n 's/.* Name: GLIBC_\([0-9.]*\) .*Flags.*/\1/p' | sort -V | tail -n 1
}

# included_packages BUILD: "package source-package source-version" of each library that is linked
# statically, or taken along.
# shellcheck disable=SC2016
included_packages() {
    local format='${Package} ${source:Package} ${source:Version}\n' file owner
    cached "$1" '[A-Za-z0-9-]*_LIBRARY' | while read -r file; do
        # A cross build's come from the same packages as this machine's, but are only unpacked.
        local own=${file#"$PWD/build/arm/root"}
        owner=$(dpkg-query -S "${own/aarch64-linux-gnu/$(cc -dumpmachine)}") ||
            fail "$file is from no Debian package, so its licence cannot be found"
        if [ "$own" = "$file" ]; then
            dpkg-query -W -f "$format" "${owner%%: *}"
        else
            dpkg-deb -W --showformat="$format" "build/arm/apt/archives/${owner%%:*}"_*.deb
        fi
    done | sort -u
}
