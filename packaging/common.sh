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

# newest_glibc FOLDER: the highest version of glibc that any binary there needs.
newest_glibc() {
    find "$1" -type f \( -name '*.so' -o -path '*/bin/*' \) -exec readelf -VW {} + |
        sed -n 's/.* Name: GLIBC_\([0-9.]*\) .*Flags.*/\1/p' | sort -V | tail -n 1
}

# static_packages BUILD: "package source-package source-version" of each library linked statically,
# or taken along.
static_packages() {
    sed -n 's/^.*_LIBRARY:FILEPATH=\(.*\.a\|.*lib\(Zydis\|capstone\).so\)$/\1/p' "$1/CMakeCache.txt" | while read -r archive; do
        owner=$(dpkg-query -S "$archive") ||
            fail "$archive is from no Debian package, so its licence cannot be found"
        dpkg-query -W -f '${Package} ${source:Package} ${source:Version}\n' "${owner%%: *}"
    done | sort -u
}
