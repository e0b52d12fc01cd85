import { open } from 'node:fs/promises'
import { schemaFromArrow } from '@firnlake/data'
import { type Field, FirnlakeError, messageOf } from '@firnlake/format'
import * as arrow from 'apache-arrow'
import { decompress as unzstd } from 'fzstd'
import lz4 from 'lz4js'
import { readParquet } from '../read-parquet.js'
import { findField } from './columns.js'
import type { InputFile, OnRead } from './input-file.js'
import { errorAt } from './records.js'
import type { Source } from './source.js'

interface Batches {
  readonly schema: arrow.Schema
  read(onRead: OnRead): AsyncIterable<arrow.RecordBatch>
}

/** Opens a Parquet or Arrow file, whose values have their types already. */
export async function openArrowSource(input: InputFile): Promise<Source> {
  const { name: file, size } = input
  const { schema, read } = await (input.format === 'parquet' ? parquetBatches(input) : ipcBatches(input))
  return {
    name: file,
    size,
    columns: schema.fields.map(({ name }) => name),
    // Only a new table needs these, and an existing one may take types that they cannot express.
    get shape() {
      return schemaFromArrow(schema)
    },
    rowsFor: (fields) =>
      async function* (onRead) {
        for await (const batch of read(onRead)) yield withTableNames(batch, fields)
      },
    async locate({ code, message, details }, row) {
      return new FirnlakeError(code, `${message} That is row ${row} of ${file}, counting from 0.`, {
        ...details,
        file,
      })
    },
  }
}

async function parquetBatches({ path, size }: InputFile): Promise<Batches> {
  const parquet = await readParquet(path)
  return {
    schema: parquet.schema,
    async *read(onRead) {
      let rows = 0
      for await (const batch of parquet) {
        rows += batch.numRows
        yield batch
        onRead((size * rows) / (parquet.rowCount || 1))
      }
    },
  }
}

async function ipcBatches({ name: file, path, size }: InputFile): Promise<Batches> {
  registerCodecs()
  async function* read(onRead: OnRead): AsyncGenerator<arrow.RecordBatch> {
    const handle = await open(path)
    let bytes = 0
    try {
      for await (const batch of await arrow.RecordBatchReader.from(handle)) {
        bytes += batch.data.byteLength
        yield batch
        onRead(Math.min(size, bytes))
      }
    } catch (error) {
      throw errorAt(
        'CORRUPT_DATA_FILE',
        { file },
        `it cannot be read as Arrow (${messageOf(error)}). Get a whole copy`,
      )
    } finally {
      await handle.close()
    }
  }
  // Even a file without rows gives one batch.
  for await (const { schema } of read(() => undefined)) return { schema, read }
  throw errorAt('CORRUPT_DATA_FILE', { file }, 'this is not an Arrow file. Check its name, or pass --format')
}

/** pandas and R compress Arrow files by default. The registry is the whole process's, so a codec that is there stays. */
function registerCodecs(): void {
  const { compressionRegistry, CompressionType } = arrow
  // Each result is copied, since a view might not be aligned for its column's type.
  for (const [type, decompress] of [
    [CompressionType.LZ4_FRAME, lz4.decompress],
    [CompressionType.ZSTD, unzstd],
  ] as const)
    if (!compressionRegistry.get(type))
      compressionRegistry.set(type, { decode: (bytes) => new Uint8Array(decompress(bytes)) })
}

/** The columns that the table has, under its names for them. */
function withTableNames(batch: arrow.RecordBatch, fields: readonly Field[]): arrow.RecordBatch {
  const kept = batch.schema.fields.flatMap((column, index) => {
    const field = findField(fields, column.name)
    return field ? [{ column: column.clone({ name: field.name }), data: batch.data.children[index]! }] : []
  })
  const type = new arrow.Struct(kept.map(({ column }) => column))
  const data = arrow.makeData({ type, length: batch.numRows, children: kept.map((each) => each.data) })
  return new arrow.RecordBatch(new arrow.Schema(type.children), data)
}
