"""Checks recorded partition values against PyIceberg's own transforms."""

import uuid

import pyarrow as pa
import pyarrow.parquet as pq


def local(location):
    return location.removeprefix("file://")


def raw_values(column):
    """A column's values as Iceberg counts them: dates in days, and times in microseconds."""
    if pa.types.is_date(column.type):
        column = column.cast(pa.int32())
    elif pa.types.is_temporal(column.type):
        column = column.cast(pa.int64())
    return column.to_pylist()


def spell(value):
    """Text that tells -0.0 from 0.0, and is the same for every NaN."""
    return repr(value.bytes if isinstance(value, uuid.UUID) else value)


def partitions_by_row(table):
    """In order of `id`: the partition of each row's file, and the one that PyIceberg would choose."""
    schema, found = table.schema(), []
    for task in table.scan().plan_files():
        data = pq.ParquetFile(local(task.file.file_path)).read()
        recorded = [spell(task.file.partition[index]) for index in range(len(table.spec().fields))]
        computed = []
        for field in table.spec().fields:
            source = schema.find_field(field.source_id)
            transform = field.transform.transform(source.field_type)
            computed.append([spell(transform(value)) for value in raw_values(data[source.name])])
        found += [(key, recorded, wanted) for key, *wanted in zip(data["id"].to_pylist(), *computed)]
    found.sort()
    return {"recorded": [row[1] for row in found], "computed": [row[2] for row in found]}
