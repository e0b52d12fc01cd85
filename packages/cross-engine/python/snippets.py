"""Runs the Python that a test sends, and spells its result as JSON."""

import ast
import datetime
import decimal
import json
import math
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


def attempt(work):
    try:
        return work()
    except BaseException as error:  # A panic in Rust is no Exception.
        return {"error": str(error)}


def run(code, args, names):
    """The result of `code` as a function's body, which may be indented by any amount and may `return`."""
    scope = {"args": args, "pa": pa, "rows": rows, "attempt": attempt, **names}
    module = ast.parse("def snippet(): pass")
    module.body[0].body = ast.parse("if True:\n" + code if code.lstrip("\n").startswith(" ") else code).body
    exec(compile(module, "<snippet>", "exec"), scope)
    return exact(scope["snippet"]())
