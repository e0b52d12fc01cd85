#!/usr/bin/env bash
# Installs the other engines and servers into .peers/, or into FIRNLAKE_PEERS if that is set.
# Usage: scripts/install-peers.sh [pyiceberg] [delta-rs] [minio] [node] [postgres] [spark] [trino]
# It needs micromamba, and for Spark also Java 17 or later and Maven.
set -euo pipefail

root="$(cd "$(dirname "$0")/.." && pwd)"
peers="${FIRNLAKE_PEERS:-$root/.peers}"

need() {
  command -v "$1" >/dev/null || { echo "Installing $peer needs $1 on the PATH." >&2; exit 1; }
}

for peer in "$@"; do
  conda=() pypi=() pom=''
  case "$peer" in
    pyiceberg) conda=(python=3.13 pyiceberg=0.11.1 pyarrow sqlalchemy psycopg2 fastavro) ;;
    delta-rs) conda=(python=3.12 deltalake=1.5.0 pyarrow) ;;
    delta-timing) conda=(python=3.11 deltalake=0.18.2) ;;
    minio) conda=(minio-server) ;;
    # The newest release, on which the packed product is tried too.
    node) conda=(nodejs=26) ;;
    postgres) conda=(postgresql) ;;
    spark) conda=(python=3.12 pip) pypi=(pyspark==4.1.3 pyarrow==25.0.1) pom="$root/packages/cross-engine/spark/pom.xml" ;;
    trino) conda=(trino-server=434) ;;
    *) echo "Unknown peer: $peer" >&2; exit 2 ;;
  esac

  # Written last, so that an install that was cut short, or that predates this list, is made again.
  home="$peers/$peer"
  wanted="${conda[*]} ${pypi[*]:-} ${pom:+$(cksum <"$pom")}"
  [ "$(cat "$home/installed" 2>/dev/null)" = "$wanted" ] && continue
  rm -rf "$home"

  need micromamba
  [ -z "$pom" ] || need mvn
  micromamba create --yes --quiet --prefix "$home" --channel conda-forge "${conda[@]}"
  [ -z "${pypi[*]:-}" ] || "$home/bin/python" -m pip install --quiet --root-user-action ignore "${pypi[@]}"
  # Spark has the connectors' other dependencies already.
  [ -z "$pom" ] || mvn --quiet --batch-mode --file "$pom" dependency:copy-dependencies \
    -DincludeGroupIds=org.apache.iceberg,io.delta,io.unitycatalog,org.xerial -DexcludeArtifactIds=snappy-java \
    -DoutputDirectory="$home/jars"
  echo "$wanted" >"$home/installed"
done
