import type { Batch } from '@firnlake/data/arrow/column'
import { invalidArgument, show, throwIfAborted } from '@firnlake/model/errors'
import { LocalStorage } from '@firnlake/model/storage/local-storage'
import { isS3Location } from '@firnlake/model/storage/location'
import { catalogOf } from '@firnlake/sql/bulk/engine'
import { queryRows } from '@firnlake/sql/duckdb/stream-rows'
import { rowsSql } from '@firnlake/sql/query/table-scan'
import { type Catalog, coreOf, sqlSettingsOf } from '@firnlake/table/catalog'
import { startScan } from '@firnlake/table/scan/scan'
import type { ScanOptions } from '@firnlake/table/scan/scan-options'
import { Scratch } from '@firnlake/table/storage/scratch'
import { adapterOf, type Table } from '@firnlake/table/table'
import { copiedLines } from './copied-lines.js'
import { encodingOf } from './encodings.js'
import type { ExportResult, ExportWatch } from './options.js'
import { partitionsOf, splitFields } from './partitions.js'
import type { ExportPlan } from './plan.js'
import type { QueryAccess } from './query-source.js'
import { type Source, scanSource } from './sources.js'
import { writeWholeFile } from './whole-file.js'
import { writeWholeFolder } from './whole-folder.js'

/** What an export runs with. */
interface Job extends ExportWatch {
  /** A table that was opened by its path has none, and gets DuckDB's default settings. */
  readonly catalog: Catalog | undefined
}

/** Exports the rows of a scan. */
export async function exportScan(
  table: Table,
  plan: ExportPlan,
  { onProgress, ...options }: Omit<ScanOptions, 'onProgress'> & ExportWatch,
  given?: Catalog,
): Promise<ExportResult> {
  const adapter = adapterOf(table)
  if (!adapter) throw invalidArgument(`exportTable takes a table first, but got ${show(table)}.`)
  const scan = await startScan(adapter, options)
  const catalog = given ?? catalogOf(scan.version)
  if (!catalog && typeof plan.destination === 'string' && isS3Location(plan.destination))
    throw invalidArgument(
      "An export to S3 takes its settings from the table's catalog, and a table from openTable has none. Export to a local path, or load the table from a catalog.",
    )
  return runExport(scanSource(scan, options), plan, { catalog, signal: options.signal, onProgress })
}

/** Exports the rows of one query. */
export async function exportQuery(
  catalog: Catalog,
  sql: string,
  plan: ExportPlan,
  watch: ExportWatch & QueryAccess,
): Promise<ExportResult> {
  const { withQuerySource } = await import('./query-source.js')
  return withQuerySource(catalog, sql, watch, (source) => runExport(source, plan, { ...watch, catalog }))
}

async function runExport(source: Source, plan: ExportPlan, job: Job): Promise<ExportResult> {
  const { destination, partitionBy, replace, format, compression } = plan
  const { catalog, signal, onProgress } = job
  const storage = catalog ? coreOf(catalog)!.storage : new LocalStorage()
  const split = partitionBy.length > 0 ? splitFields(source.fields, partitionBy) : undefined
  const encoding = encodingOf(split?.kept ?? source.fields, plan)
  const newScratch = (): Scratch => new Scratch(catalog && sqlSettingsOf(catalog).spillFolder)

  let rows = 0
  async function* counted(batches: Source['batches']): AsyncGenerator<Batch> {
    for await (const batch of batches) {
      rows += batch.length
      onProgress?.({ rows, ...source.progress() })
      throwIfAborted(signal)
      yield batch
    }
    onProgress?.({ rows, ...source.progress() })
    throwIfAborted(signal)
  }
  async function* encodable(sparePath?: string): AsyncGenerator<Batch> {
    if (!encoding.linesSql) return yield* source.batches
    const columns = source.fields.map((_, index) => `c${index}`).join(', ')
    for await (const { text, values } of source.selects(newScratch)) {
      const from = `(${text}) AS source(${columns})`
      // A pipe, a store or a compressor sets the pace, and DuckDB must wait for it.
      if (!sparePath || compression)
        yield* queryRows(job, encoding.linesSql(from, '\n'), values, encoding.fields)
      else
        yield* copiedLines(job, { text: encoding.linesSql(from, ''), values }, sparePath, format !== 'jsonl')
    }
  }

  if (typeof destination !== 'string') await encoding.write(counted(encodable()), destination)
  else if (!split)
    await writeWholeFile({ storage, given: destination, replace }, (out, sparePath) =>
      encoding.write(counted(encodable(sparePath)), out),
    )
  else {
    const scratch = newScratch()
    await writeWholeFolder({ storage, given: destination, replace }, async (create) => {
      const query = await rowsSql(
        { scratch, signal },
        { fields: source.fields, batches: counted(source.batches) },
      )
      for await (const [folder, batches] of partitionsOf(job, query, split, encoding)) {
        throwIfAborted(signal)
        await encoding.write(batches, create(folder, `.${format}${compression}`))
      }
    }).finally(() => scratch.remove())
  }
  return { rows, notes: [...encoding.notes] }
}
