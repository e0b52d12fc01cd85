"""Runs a snippet from standard input against a warehouse, and prints what it returns as JSON.

The other half of test/support/peer.ts. The names that a snippet can use are described in pyiceberg.ts
and delta-rs.ts, beside that.
"""

import ast
import datetime
import decimal
import json
import math
import sys
import uuid

import pyarrow as pa


def exact(value):
    """Spells out whatever JSON or a JavaScript number would change."""
    if isinstance(value, dict):
        return {key: exact(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [exact(item) for item in value]
    if isinstance(value, int) and abs(value) >= 2**53:
        return str(value)
    if isinstance(value, float) and not math.isfinite(value):
        return {"$number": json.dumps(value)}
    if isinstance(value, bytes):
        return {"$bytes": value.hex()}
    if isinstance(value, decimal.Decimal):
        return format(value, "f")
    if isinstance(value, (datetime.datetime, datetime.time)):
        return value.isoformat(timespec="microseconds")
    if isinstance(value, (datetime.date, uuid.UUID)):
        return str(value)
    return value


def typed(value, kind):
    if value is None:
        return None
    if pa.types.is_int64(kind):
        return str(value)
    if pa.types.is_struct(kind):
        return {field.name: typed(value[field.name], field.type) for field in kind}
    if pa.types.is_map(kind):
        return {"$map": [[typed(key, kind.key_type), typed(item, kind.item_type)] for key, item in value]}
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return [typed(item, kind.value_type) for item in value]
    return value


def rows(source):
    """The rows of a scan or an Arrow table, in order of `id` if there is such a column."""
    table = source if isinstance(source, pa.Table) else source.to_arrow()
    found = table.to_pylist()
    if "id" in table.column_names:
        found.sort(key=lambda row: (row["id"] is None, row["id"]))
    kind = pa.struct(list(table.schema))
    return [typed(row, kind) for row in found]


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


def attempt(work):
    try:
        return work()
    except BaseException as error:  # A panic in Rust is no Exception.
        return {"error": str(error)}


def main():
    request = json.loads(sys.stdin.buffer.read())
    names = {"pyiceberg": pyiceberg_names, "delta-rs": delta_rs_names}[request["peer"]](request["folder"])
    scope = {"args": request["args"], "pa": pa, "rows": rows, "attempt": attempt, **names}
    # As a function's body, the snippet may be indented by any amount and may `return`.
    indented = request["code"].lstrip("\n").startswith(" ")
    module = ast.parse("def snippet(): pass")
    body = ast.parse("if True:\n" + request["code"] if indented else request["code"])
    module.body[0].body = body.body
    exec(compile(module, "<snippet>", "exec"), scope)
    answer, sys.stdout = sys.stdout, sys.stderr
    json.dump(exact(scope["snippet"]()), answer)


main()
