#!/usr/bin/env bash
# Usage: packaging/binaries.sh BUILD FOLDER [ARCHITECTURE]
# Makes the relocatable tarball and the .deb from a finished build.
# shellcheck source=packaging/common.sh
. packaging/common.sh
build=$1 out=$2 architecture=${3:-$(uname -m)}
declare -A debian_names=([x86_64]=amd64 [aarch64]=arm64)
name=auger-$version-linux-$architecture
prefix=$work/$name
libraries=$(included_packages "$build")

add_licences() {
    local folder=$prefix/share/doc/auger/third-party
    mkdir "$folder"
    {
        sed "s/@VERSION@/$version/g" packaging/third-party.txt
        while read -r package source source_version; do
            cp "/usr/share/doc/$package/copyright" "$folder/$source.txt"
            printf '  %-16s %s\n' "$source" "$source_version"
        done <<<"$libraries" | sort -u
    } >"$folder/README"
    sed '/^\*\/$/q' "$build/generated/viewer.js" >"$folder/viewer.txt"
    # Debian's notices point to these instead of quoting them. LGPL 3 is an addition to GPL 3.
    { grep -oh 'common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$folder"/*.txt && echo x/GPL-3; } |
        sort -u | while read -r path; do
        cp -L "/usr/share/common-licenses/${path#*/}" "$folder"
    done
}

make_deb() {
    local root=$work/deb doc=$work/deb/usr/share/doc/auger
    mkdir -p "$root/DEBIAN"
    cp -a "$prefix" "$root/usr"
    gzip -9n "$root/usr/share/man/man1/auger.1"
    mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
    mkdir -p "$root/usr/lib/python3/dist-packages"
    ln -s ../../../share/auger/python/auger "$root/usr/lib/python3/dist-packages/auger"
    cat "$doc/LICENSE" <(echo) "$doc/third-party/README" \
        <(printf '\nThe LGPL is also in /usr/share/common-licenses/LGPL-3 and LGPL-2.1.\n') >"$doc/copyright"
    local built_using
    built_using=$(awk '{ print $2 " (= " $3 ")" }' <<<"$libraries" | sort -u | paste -sd,)
    sed -e "s/@VERSION@/$version/; s/@GLIBC@/$(newest_glibc "$prefix")/" \
        -e "s/@ARCHITECTURE@/${debian_names[$architecture]}/" \
        -e "s/@SIZE_KB@/$(du -sk --apparent-size "$root/usr" | cut -f1)/" \
        -e "s/@BUILT_USING@/${built_using//,/, }/" packaging/deb/control.in >"$root/DEBIAN/control"
    install -m 755 packaging/deb/prerm "$root/DEBIAN"
    (cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
    dpkg-deb --root-owner-group -Zxz -z"${XZ_LEVEL:-6}" --build "$root" \
        "$out/auger_${version}_${debian_names[$architecture]}.deb" >/dev/null
}

cmake --install "$build" --prefix "$prefix" >/dev/null
# Symbols stay: they name the agent's frames, and those of a crash.
find "$prefix/bin" "$prefix/lib" -type f \( -name '*.so' -o -name auger -o -name signal-witness \) \
    -exec "$(cached "$build" CMAKE_STRIP)" --strip-debug {} +
add_licences
pack "$name" "$out"
make_deb
