"""Has PyIceberg write the rows of test/support/samples.ts."""

import datetime
import decimal
import uuid

import pyarrow as pa
from pyiceberg.schema import Schema


def parse(value, kind):
    """A value of an Arrow type, from the text that the tests send for it."""
    if value is None:
        return None
    if pa.types.is_struct(kind):
        return {field.name: parse(value[field.name], field.type) for field in kind}
    if pa.types.is_map(kind):
        return [(parse(key, kind.key_type), parse(item, kind.item_type)) for key, item in value]
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return [parse(item, kind.value_type) for item in value]
    if kind == pa.uuid():
        return uuid.UUID(value).bytes
    parsers = [
        (pa.types.is_integer, int),
        (pa.types.is_floating, float),
        (pa.types.is_decimal, decimal.Decimal),
        (pa.types.is_date, datetime.date.fromisoformat),
        (pa.types.is_time, datetime.time.fromisoformat),
        (pa.types.is_timestamp, datetime.datetime.fromisoformat),
        (pa.types.is_fixed_size_binary, bytes.fromhex),
        (pa.types.is_large_binary, bytes.fromhex),
    ]
    return next((read(value) for applies, read in parsers if applies(kind)), value)


def write(catalog, name, schema, records, partition_by=None, properties=None):
    """Creates a table from Iceberg schema JSON, and appends the records. `partition_by` is a column and a transform."""
    table = catalog.create_table(name, Schema.model_validate(schema), properties=properties or {})
    if partition_by:
        table.update_spec().add_field(*partition_by).commit()
    arrow_schema = table.schema().as_arrow()
    kind = pa.struct(list(arrow_schema))
    # pyarrow builds no nested UUID from Python values, but it casts one from bytes.
    built = pa.array([parse(record, kind) for record in records], without_uuids(kind))
    table.append(pa.Table.from_struct_array(built).cast(arrow_schema))


def without_uuids(kind):
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(without_uuids(field.type)) for field in kind])
    return pa.binary(16) if kind == pa.uuid() else kind
