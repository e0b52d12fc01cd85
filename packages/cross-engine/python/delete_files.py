"""Describes a snapshot's manifests and delete files from their bytes, without PyIceberg."""

import json
import struct
import zlib

import pyarrow.parquet as pq
from pyroaring import BitMap
from raw_files import local, read_avro, read_parquet


def read_vector(blob):
    length, magic = struct.unpack(">I4s", blob[:8])
    bitmaps, key = struct.unpack("<QI", blob[8:20])
    return {
        "framing": {
            "lengthFits": length == len(blob) - 8,
            "magic": magic.hex(),
            "checksumFits": blob[-4:] == struct.pack(">I", zlib.crc32(blob[4:-4])),
            "bitmaps": bitmaps,
            "key": key,
        },
        "positions": list(BitMap.deserialize(blob[20:-4])),
    }


def read_puffin(location):
    with open(local(location), "rb") as file:
        content = file.read()
    payload_size, flags = struct.unpack("<iI", content[-12:-4])
    footer_offset = len(content) - 16 - payload_size
    footer = json.loads(content[footer_offset + 4 : -12])
    return {
        "size": len(content),
        "magics": [part.decode() for part in (content[:4], content[footer_offset:][:4], content[-4:])],
        "flags": flags,
        "footerOffset": footer_offset,
        "blobs": footer["blobs"],
        "vectors": [read_vector(content[blob["offset"] :][: blob["length"]]) for blob in footer["blobs"]],
    }


def read_positions(location):
    table = pq.ParquetFile(local(location)).read()
    return read_parquet(location) | {
        "paths": table["file_path"].unique().to_pylist(),
        "positions": table["pos"].to_pylist(),
    }


def read_snapshots(metadata_location):
    """Each snapshot with its manifests, and with the delete files that those list."""
    with open(local(metadata_location), encoding="utf-8") as file:
        metadata = json.load(file)
    for snapshot in metadata["snapshots"]:
        listed = read_avro(snapshot["manifest-list"])["records"]
        snapshot["manifests"] = [record | read_avro(record["manifest_path"]) for record in listed]
        files = [entry["data_file"] for manifest in snapshot["manifests"] for entry in manifest["records"]]
        snapshot["deleteFiles"] = {
            file["file_path"]: (read_puffin if file["file_format"] == "PUFFIN" else read_positions)(file["file_path"])
            for file in files
            if file["content"] == 1
        }
    return metadata
