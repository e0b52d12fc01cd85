#!/usr/bin/env bash
# Installs the other engines from conda-forge into .peers/, or into FIRNLAKE_PEERS if that is set.
# Usage: scripts/install-peers.sh pyiceberg [delta-rs] [delta-timing]
set -euo pipefail

peers="${FIRNLAKE_PEERS:-$(cd "$(dirname "$0")/.." && pwd)/.peers}"

for peer in "$@"; do
  case "$peer" in
    pyiceberg) packages=(python=3.13 pyiceberg=0.11.1 pyarrow sqlalchemy fastavro) ;;
    delta-rs) packages=(python=3.12 deltalake=1.5.0 pyarrow) ;;
    # Later conda-forge builds of delta-rs are debug builds, about ten times slower, so timing them would flatter us.
    delta-timing) packages=(python=3.11 deltalake=0.18.2) ;;
    *) echo "Unknown peer: $peer" >&2; exit 2 ;;
  esac
  [ -x "$peers/$peer/bin/python" ] && continue
  if ! command -v micromamba >/dev/null; then
    echo "Installing $peer needs micromamba on the PATH." >&2
    exit 1
  fi
  micromamba create --yes --quiet --prefix "$peers/$peer" --channel conda-forge "${packages[@]}"
done
