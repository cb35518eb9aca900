#!/usr/bin/env bash
# Unpacks Debian's arm64 packages into build/arm/root: the libraries to build against, and with
# `system` also what the emulated machine runs. The machine's own package database is not touched.
set -euo pipefail
cd "$(dirname "$0")/.."
arm=$PWD/build/arm
mapfile -t packages < <(grep -- '-dev$' scripts/packages/build)
packages+=(libcmocka-dev)
[ "${1:-}" != system ] ||
    packages+=(busybox-static libstdc++6 libopenblas0-pthread python3 python3-numpy
        linux-image-cloud-arm64 linux-image-arm64-16k)
mkdir -p "$arm"
touch "$arm/packages"
printf '%s\n' "${packages[@]}" | grep -qvxFf "$arm/packages" || exit 0

mkdir -p "$arm"/apt/{lists,archives}/partial "$arm/root"
touch "$arm/apt/status"
# Debian's own sources, of those that this machine uses.
release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
# shellcheck disable=SC2016
sources=$(apt-get indextargets --no-release-info --format 'deb $(REPO_URI) $(RELEASE) main' |
    grep -E " $release(-updates|-security)? " | sort -u)
# The kernel with 16 KB pages is among the backports.
[ "${1:-}" != system ] ||
    sources+=$'\n'$(sed -n "s/ $release / $release-backports /p" <<<"$sources")
echo "$sources" >"$arm/apt/sources.list"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1
    -o "Dir::State=$arm/apt" -o "Dir::State::status=$arm/apt/status" -o "Dir::Cache=$arm/apt"
    -o "Dir::Etc::SourceList=$arm/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o APT::Sandbox::User="$(id -un)")
"${apt[@]}" update
# The kernels' own packages, without the tools that would install them.
mapfile -t kernels < <(printf '%s\n' "${packages[@]}" | grep ^linux-image | xargs -r apt-cache \
    "${apt[@]:2}" depends | sed -n 's/.*Depends: \(linux-image-.*\)/\1/p')
[ ${#kernels[@]} = 0 ] || (cd "$arm/apt/archives" && "${apt[@]}" download "${kernels[@]}")
mapfile -t others < <(printf '%s\n' "${packages[@]}" | grep -v ^linux-image)
"${apt[@]}" install --download-only --no-install-recommends --yes "${others[@]}"
for package in "$arm"/apt/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x -C "$arm/root" --keep-directory-symlink \
        --exclude=./lib/modules --exclude=./usr/lib/modules --exclude=./usr/share
done
# An absolute link would lead the cross linker to this machine's own libraries.
find "$arm/root" -type l -lname '/*' | while read -r link; do
    ln -sfnr "$arm/root$(readlink "$link")" "$link"
done
# Compiling these under emulation would take longer than the tests.
[ "${1:-}" != system ] || /usr/bin/python3 -m compileall -qq --invalidation-mode unchecked-hash \
    -x '/tests?/' -s "$arm/root" -p / "$arm"/root/usr/lib/python3*
printf '%s\n' "${packages[@]}" >>"$arm/packages"
