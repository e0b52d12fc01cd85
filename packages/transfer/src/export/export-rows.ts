import { toRecordBatch } from '@firnlake/data/arrow/column'
import { toRowObjects } from '@firnlake/data/arrow/row-reader'
import { slicesWithin } from '@firnlake/data/arrow/sizes'
import { writeRecords } from '@firnlake/data/records/record-files'
import { invalidArgument, show, throwIfAborted } from '@firnlake/model/errors'
import type { FileWriter } from '@firnlake/model/storage/storage'
import type { Rows } from '@firnlake/table/scan/sql-result'
import { EXPORT_FORMATS, type ExportFileOptions, type ExportResult } from './options.js'
import { writeText, writeWhole } from './outputs.js'
import { CHUNK_BYTES, csvRenderer, jsonRenderer, renderChunk } from './render.js'

/** Writes rows to the destination that it was made for. */
export type Exporter = (rows: Rows) => Promise<ExportResult>

/** Checks the options at once, so that no query runs for nothing. A stream has no extension, and defaults to CSV. */
export function exporterTo(destination: string | FileWriter, options: ExportFileOptions): Exporter {
  const name = typeof destination === 'string' ? destination : '.csv'
  const [, extension, gz] = /(?:\.(\w+?))??(\.gz)?$/.exec(name.toLowerCase())!
  const wanted = options.format ?? (extension === 'ndjson' ? 'jsonl' : extension)
  const format = EXPORT_FORMATS.find((each) => each === wanted)
  if (!format) {
    const problem = options.format
      ? `There is no format ${show(wanted)}`
      : `The name ${name} does not tell a format`
    throw invalidArgument(`${problem}. Use .csv, .jsonl or .parquet, or pass one of those as --format.`)
  }
  if (format === 'parquet' && gz) throw invalidArgument('Parquet is compressed already. Leave out .gz.')
  if (options.escapeFormulas && format !== 'csv')
    throw invalidArgument('Only CSV has formulas to escape. Leave out --escape-formulas.')

  const write = (rows: Rows, out: FileWriter): Promise<ExportResult> =>
    format === 'parquet'
      ? writeParquet(rows, name, out, options)
      : writeLines(rows, out, Boolean(gz), { ...options, format })
  return (rows) =>
    typeof destination === 'string'
      ? writeWhole(destination, options.replace ?? false, (out) => write(rows, out))
      : write(rows, destination)
}

async function writeParquet(
  { fields, batches }: Rows,
  name: string,
  out: FileWriter,
  { signal }: ExportFileOptions,
): Promise<ExportResult> {
  let rows = 0
  async function* counted(): AsyncGenerator<object> {
    for await (const batch of batches) {
      throwIfAborted(signal)
      rows += batch.length
      yield toRecordBatch(batch)
    }
  }
  await writeRecords(name, out, fields, counted())
  return { rows, notes: [] }
}

async function writeLines(
  { fields, batches }: Rows,
  out: FileWriter,
  gzip: boolean,
  { format, escapeFormulas, signal }: ExportFileOptions,
): Promise<ExportResult> {
  const names = fields.map(({ name }) => name)
  const render =
    format === 'csv' ? csvRenderer(names, { quoteDelimiters: true, escapeFormulas }) : jsonRenderer()
  let [rows, hasEmptyRow] = [0, false]
  async function* text(): AsyncGenerator<string> {
    yield render([])
    for await (const batch of batches) {
      for (const slice of slicesWithin(batch, CHUNK_BYTES)) {
        throwIfAborted(signal)
        const objects = toRowObjects(slice, fields, 'string')
        rows += objects.length
        hasEmptyRow ||= objects.some((row) => names.every((name) => row[name] === null))
        yield renderChunk(render, objects)
      }
    }
  }
  await writeText(text(), out, gzip)
  const isAtRisk = hasEmptyRow && format === 'csv' && names.length > 1
  return {
    rows,
    notes: isAtRisk ? ['Some rows hold only nulls. To import those too, pass --empty-rows keep.'] : [],
  }
}
