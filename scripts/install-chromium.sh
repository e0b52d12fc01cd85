#!/usr/bin/env bash
# Installs Debian's Chromium for the browser tests, unless FIRNLAKE_CHROMIUM names a browser or the PATH has one.
set -euo pipefail

[ -z "${FIRNLAKE_CHROMIUM:-}" ] || exit 0
for name in chromium chromium-browser google-chrome; do
  command -v "$name" >/dev/null && exit 0
done

if ! command -v apt-get >/dev/null; then
  echo 'The browser tests need Chromium. Put it on the PATH, or set FIRNLAKE_CHROMIUM to its program.' >&2
  exit 1
fi
as_root=(env DEBIAN_FRONTEND=noninteractive)
[ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -qq --no-install-recommends chromium fonts-inter fonts-dejavu-core >/dev/null
