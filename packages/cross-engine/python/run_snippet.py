"""Runs a snippet from standard input against a warehouse, and prints what it returns as JSON.

The other half of test/support/peer.ts. The names that a snippet can use are described in pyiceberg.ts
and delta-rs.ts, beside that.
"""

import json
import sys

import pyarrow as pa

from snippets import run


def ids(scan):
    return sorted(scan.to_arrow()["id"].to_pylist())


def append(table, records):
    table.append(pa.Table.from_pylist(records, schema=table.schema().as_arrow()))
    return str(table.current_snapshot().snapshot_id)


def pyiceberg_names(folder):
    from pyiceberg.catalog.sql import SqlCatalog

    catalog = SqlCatalog("default", uri=f"sqlite:///{folder}/catalog.db", warehouse=f"file://{folder}")
    return {"catalog": catalog, "ids": ids, "append": append}


def delta_rs_names(folder):
    from deltalake import DeltaTable, QueryBuilder, write_deltalake

    def query(table, text="select * from t"):
        table = DeltaTable(table) if isinstance(table, str) else table
        return pa.table(QueryBuilder().register("t", table).execute(text).read_all())

    return {"folder": folder, "DeltaTable": DeltaTable, "write": write_deltalake, "query": query}


def main():
    request = json.loads(sys.stdin.buffer.read())
    names = {"pyiceberg": pyiceberg_names, "delta-rs": delta_rs_names}[request["peer"]](request["folder"])
    answer, sys.stdout = sys.stdout, sys.stderr
    json.dump(run(request["code"], request["args"], names), answer)


main()
