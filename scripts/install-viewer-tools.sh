#!/bin/sh
# Installs what lints and tests the viewer into viewer/node_modules, unless that is up to date.
set -eu
cd "$(dirname "$0")/.."
# Debian's npm conflicts with a Node from elsewhere, so it is only taken where there is none.
command -v npm >/dev/null 2>&1 || scripts/install-packages.sh node
cd viewer
if ! cmp -s package-lock.json node_modules/.installed-lock.json; then
    npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
    cp package-lock.json node_modules/.installed-lock.json
fi
