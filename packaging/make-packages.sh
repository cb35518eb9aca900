#!/usr/bin/env bash
# Usage: packaging/make-packages.sh ARCHITECTURE...
# Makes every package in build/packages. The binaries are built from the source tarball, against
# conda-forge's oldest glibc that auger supports, or the one in $SYSROOT ($SYSROOT_aarch64 for a
# cross build).
cd "$(dirname "$0")/.." || exit
# shellcheck source=packaging/common.sh
. packaging/common.sh
out=$PWD/build/packages
source=$PWD/build/portable/auger-$version

# sysroot_of ARCHITECTURE: installs it if need be.
sysroot_of() {
    local given=SYSROOT_$1 conda=$PWD/build/sysroot/$1
    [ "$1" != "$(uname -m)" ] || given=SYSROOT
    if [ -z "${!given:-}" ] && [ ! -d "$conda" ]; then
        command -v micromamba >/dev/null ||
            fail "the binary packages need glibc $oldest_glibc: install micromamba, or set $given"
        micromamba create -q -y -p "$conda" -c conda-forge \
            "sysroot_linux-${1#x86_}=$oldest_glibc" </dev/null >/dev/null || exit
    fi
    echo "${!given:-$conda/$1-conda-linux-gnu/sysroot}"
}

# The other libraries are Debian's archives, which name no symbol versions until they are linked.
build_for() {
    local build=$source/build-$1 sysroot root='' toolchain=() flags needed
    sysroot=$(sysroot_of "$1")
    if [ "$1" != "$(uname -m)" ]; then
        [ "$1" = aarch64 ] || fail "$1's packages can only be made on such a machine"
        scripts/install-packages.sh arm
        scripts/install-arm-root.sh
        root=$PWD/build/arm/root toolchain=("-DCMAKE_TOOLCHAIN_FILE=$PWD/cmake/aarch64.cmake")
    fi
    flags="--sysroot=$sysroot -B$sysroot/usr/lib64 -L$sysroot/lib64 -L$sysroot/usr/lib64"
    # A cross compiler would look at its own glibc's headers first.
    flags+=" -isystem $sysroot/usr/include"
    flags+=" -idirafter $root/usr/include -idirafter $root/usr/include/$1-linux-gnu"
    CFLAGS="$flags -ffile-prefix-map=$source=." LDFLAGS=-Wl,-z,relro \
        cmake -S "$source" -B "$build" --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF \
        -DCMAKE_LIBRARY_ARCHITECTURE="$1-linux-gnu" -DAUGER_WERROR=ON "${toolchain[@]}"
    cmake --build "$build" -j "${JOBS:-1}"
    needed=$(newest_glibc "$build")
    [ "$(printf '%s\n' "$needed" $oldest_glibc | sort -V | tail -n 1)" = $oldest_glibc ] ||
        fail "$1's binaries need glibc $needed, and not $oldest_glibc: check its sysroot"
    packaging/binaries.sh "$build" "$out" "$1"
}

rm -rf "$out" build/portable
mkdir -p "$out" build/portable
packaging/source.sh "$out"
packaging/wheel.sh "$out"
tar -C build/portable -xf "$out/auger-$version.tar.gz"
for architecture; do
    build_for "$architecture"
done
packaging/library-sources.sh "$out" "$source"/build-* ||
    echo "Without the libraries' sources, the binary packages are not to be passed on." >&2
cd "$out"
sha256sum -- * >"$work/sums"
tee SHA256SUMS <"$work/sums"
