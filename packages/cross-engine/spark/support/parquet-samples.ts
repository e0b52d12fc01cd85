/**
 * Python for Spark's session that defines two writers of small Parquet files, with the columns `id` and `c`. Each writes
 * a file with dictionaries and one without into the folder `args`, and returns their paths.
 * - `by_arrow(name, type, values, **options)`: pyarrow, with each value five times and some nulls
 * - `by_java(name, declaration, fill, codec)`: parquet-java, for what pyarrow cannot write. `fill` sets `c` in a record
 */
export const SAMPLE_WRITERS = `
import datetime, decimal, uuid
import pyarrow.parquet as pq
parquet = jvm.org.apache.parquet
binary = parquet.io.api.Binary.fromConstantByteArray

def by_arrow(name, kind, values, **options):
    values = (values + [None]) * 5
    table = pa.table({"id": pa.array(range(len(values)), pa.int32()), "c": pa.array(values, kind)})
    paths = {d: f"{args}/{name}-{d}.parquet" for d in ([False] if "column_encoding" in options else [True, False])}
    for has_dictionary, path in paths.items():
        pq.write_table(table, path, use_dictionary=has_dictionary, **options)
    return list(paths.values())

def by_java(name, declaration, fill, codec="UNCOMPRESSED"):
    schema = parquet.schema.MessageTypeParser.parseMessageType("message m { optional int32 id; " + declaration + " }")
    empty, full = (parquet.example.data.simple.SimpleGroup(schema).append("id", id) for id in (0, 1))
    fill(full)
    paths = {d: f"{args}/{name}-{d}.parquet" for d in (True, False)}

    def write(path, has_dictionary):
        builder = parquet.hadoop.example.ExampleParquetWriter.builder(jvm.org.apache.hadoop.fs.Path(path))
        builder = builder.withCompressionCodec(parquet.hadoop.metadata.CompressionCodecName.valueOf(codec))
        builder = builder.withWriteMode(parquet.hadoop.ParquetFileWriter.Mode.OVERWRITE)
        writer = builder.withType(schema).withDictionaryEncoding(has_dictionary).build()
        for record in [full] * 8 + [empty]:
            writer.write(record)
        writer.close()
        chunks = pq.read_metadata(path).row_group(0)
        return any(chunks.column(n).has_dictionary_page for n in range(chunks.num_columns)) == has_dictionary

    # parquet-java keeps this setting in a static field, which another session's writer may set meanwhile.
    for has_dictionary, path in paths.items():
        assert any(write(path, has_dictionary) for _ in range(100)), f"{path} has the wrong encoding"
    return list(paths.values())
`
