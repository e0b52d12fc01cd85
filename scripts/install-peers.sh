#!/usr/bin/env bash
# Installs the other engines and servers from conda-forge into .peers/, or into FIRNLAKE_PEERS if that is set.
# Usage: scripts/install-peers.sh [pyiceberg] [delta-rs] [delta-timing] [minio] [node] [postgres] [trino]
set -euo pipefail

peers="${FIRNLAKE_PEERS:-$(cd "$(dirname "$0")/.." && pwd)/.peers}"

# Whether an environment has each package, in the version that is asked for. A cached one may predate this list.
has_all() {
  local prefix="$1" package pattern
  shift
  for package in "$@"; do
    if [[ "$package" == *=* ]]; then pattern="${package/=/-}[.-]*"; else pattern="$package-[0-9]*"; fi
    (cd "$prefix/conda-meta" && compgen -G "$pattern.json") >/dev/null 2>&1 || return 1
  done
}

for peer in "$@"; do
  case "$peer" in
    pyiceberg) packages=(python=3.13 pyiceberg=0.11.1 pyarrow sqlalchemy psycopg2 fastavro) ;;
    delta-rs) packages=(python=3.12 deltalake=1.5.0 pyarrow) ;;
    # Later conda-forge builds of delta-rs are debug builds, about ten times slower, so timing them would flatter us.
    delta-timing) packages=(python=3.11 deltalake=0.18.2) ;;
    minio) packages=(minio-server) ;;
    # The newest release, on which the packed product is tried too.
    node) packages=(nodejs=26) ;;
    postgres) packages=(postgresql) ;;
    trino) packages=(trino-server=434) ;;
    *) echo "Unknown peer: $peer" >&2; exit 2 ;;
  esac
  has_all "$peers/$peer" "${packages[@]}" && continue
  if ! command -v micromamba >/dev/null; then
    echo "Installing $peer needs micromamba on the PATH." >&2
    exit 1
  fi
  if [ -d "$peers/$peer/conda-meta" ]; then action=install; else action=create; fi
  micromamba "$action" --yes --quiet --prefix "$peers/$peer" --channel conda-forge "${packages[@]}"
done
