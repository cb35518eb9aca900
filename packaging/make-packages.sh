#!/usr/bin/env bash
# Makes every package in build/packages. The binaries are built from the source tarball, against
# the glibc in $SYSROOT: by default conda-forge's oldest that auger supports.
cd "$(dirname "$0")/.." || exit
# shellcheck source=packaging/common.sh
. packaging/common.sh
out=$PWD/build/packages
rm -rf "$out" build/portable
mkdir -p "$out" build/portable

packaging/source.sh "$out"
packaging/wheel.sh "$out"

sysroot=${SYSROOT:-$PWD/build/sysroot/x86_64-conda-linux-gnu/sysroot}
if [ -z "${SYSROOT:-}" ] && [ ! -d "$sysroot" ]; then
    command -v micromamba >/dev/null ||
        fail "the binary packages need glibc $oldest_glibc: install micromamba, or set SYSROOT"
    micromamba create -q -y -p "$PWD/build/sysroot" -c conda-forge \
        "sysroot_linux-64=$oldest_glibc" </dev/null >/dev/null
fi

# The other libraries are the system's archives, which name no symbol versions until they are linked.
source=$PWD/build/portable/auger-$version
tar -C build/portable -xf "$out/auger-$version.tar.gz"
flags="--sysroot=$sysroot -B$sysroot/usr/lib64 -L$sysroot/lib64 -L$sysroot/usr/lib64"
flags+=" -idirafter /usr/include -idirafter /usr/include/$(cc -dumpmachine)"
CFLAGS="$flags -ffile-prefix-map=$source=." LDFLAGS=-Wl,-z,relro \
    cmake -S "$source" -B "$source/build" --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF \
    -DCMAKE_LIBRARY_ARCHITECTURE="$(cc -dumpmachine)" -DAUGER_WERROR=ON
cmake --build "$source/build" -j "${JOBS:-1}"

needed=$(newest_glibc "$source/build")
[ "$(printf '%s\n' "$needed" $oldest_glibc | sort -V | tail -n 1)" = $oldest_glibc ] ||
    fail "the binaries need glibc $needed, and not $oldest_glibc: check SYSROOT"
packaging/binaries.sh "$source/build" "$out"
packaging/library-sources.sh "$source/build" "$out" ||
    echo "Without the libraries' sources, the binary packages are not to be passed on." >&2
cd "$out"
sha256sum -- * >"$work/sums"
tee SHA256SUMS <"$work/sums"
