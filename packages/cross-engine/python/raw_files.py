"""Describes a table's files with fastavro and pyarrow alone, since PyIceberg forgives and fills in much."""

import json
import os

import fastavro
import pyarrow.parquet as pq


def local(location):
    return location.removeprefix("file://")


def read_avro(location):
    with open(local(location), "rb") as file:
        reader = fastavro.reader(file)
        header = dict(reader.metadata)
        schema = json.loads(header.pop("avro.schema"))
        return {"header": header, "schema": schema, "records": list(reader), "size": os.fstat(file.fileno()).st_size}


def field_ids(node, prefix=""):
    """Field ids by dotted path. pyarrow keeps them on Arrow fields when it reads a Parquet schema."""
    found = {}
    for field in node:
        path, kind = prefix + field.name, field.type
        found[path] = int(field.metadata[b"PARQUET:field_id"])
        if hasattr(kind, "key_field"):
            children = [kind.key_field, kind.item_field]
        else:
            children = [kind.field(index) for index in range(kind.num_fields)]
        found |= field_ids(children, path + ".")
    return found


def read_parquet(location):
    file = pq.ParquetFile(local(location))
    groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    chunks = [[group.column(index) for index in range(group.num_columns)] for group in groups]
    leaves = [file.schema.column(index) for index in range(len(file.schema))]
    return {
        "size": os.path.getsize(local(location)),
        "fieldIds": field_ids(file.schema.to_arrow_schema()),
        "codecs": sorted({chunk.compression for group in chunks for chunk in group}),
        "groupRows": [group.num_rows for group in groups],
        "groupOffsets": [group[0].dictionary_page_offset or group[0].data_page_offset for group in chunks],
        "leaves": {
            leaf.path: {
                "physical": leaf.physical_type + (f"[{leaf.length}]" if leaf.length > 0 else ""),
                "logical": json.loads(leaf.logical_type.to_json()),
                "levels": [leaf.max_definition_level, leaf.max_repetition_level],
                "size": sum(group[index].total_compressed_size for group in chunks),
            }
            for index, leaf in enumerate(leaves)
        },
    }


def read_table(metadata_location):
    """The metadata file, the current manifest list, its manifests and their data files."""
    with open(local(metadata_location), encoding="utf-8") as file:
        metadata = json.load(file)
    current = next(each for each in metadata["snapshots"] if each["snapshot-id"] == metadata["current-snapshot-id"])
    manifest_list = read_avro(current["manifest-list"])
    manifests = [read_avro(record["manifest_path"]) for record in manifest_list["records"]]
    paths = [entry["data_file"]["file_path"] for manifest in manifests for entry in manifest["records"]]
    return {
        "metadata": metadata,
        "list": manifest_list,
        "manifests": manifests,
        "parquet": {path: read_parquet(path) for path in paths},
    }
