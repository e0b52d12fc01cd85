import { inputBatches } from '@firnlake/data'
import { aboutTable, show } from '@firnlake/format/internal'
import { checkOptions, checkText, invalidArgument } from '../arguments.js'
import {
  checkScanOptions,
  type ScanOptions,
  selectFields,
  toSelector,
  VERSION_OPTIONS,
} from '../scan-options.js'
import type { Rows } from '../sql/result.js'
import { formatOf, type Table } from '../table.js'
import type { ExportFileOptions, ExportResult } from './options.js'

/** Which rows to export, and how. */
export interface ExportOptions extends Omit<ScanOptions, 'timestamps'>, ExportFileOptions {}

/**
 * Writes a table's rows to a CSV, JSON Lines or Parquet file, which appears whole or not at all.
 *
 * @example await exportTable(orders, 'open.csv', { where: "state = 'open'" })
 */
export async function exportTable(
  table: Table,
  path: string,
  options: ExportOptions = {},
): Promise<ExportResult> {
  checkText("The file's path", path)
  checkOptions('exportTable', options, [
    ...(['format', 'replace', 'escapeFormulas', 'where', 'select', 'limit', 'signal', 'onProgress'] as const),
    ...VERSION_OPTIONS,
  ])
  const { format, replace, escapeFormulas, ...scan } = options
  const { exporterTo } = await import('./export-rows.js')
  return exporterTo(path, { format, replace, escapeFormulas, signal: scan.signal })(
    await scannedRows(table, scan),
  )
}

/** A scan with its columns, which a file must state even if there are no rows. */
export async function scannedRows(table: Table, options: ScanOptions): Promise<Rows> {
  const format = formatOf(table)
  if (!format) throw invalidArgument(`exportTable takes a table first, but got ${show(table)}.`)
  checkScanOptions(options)
  const { schema } = await format.resolve(toSelector(options))
  try {
    const fields = selectFields(schema, options.select)
    return { fields, batches: inputBatches(table.scan(options), fields, 'the export') }
  } catch (error) {
    throw aboutTable(table.name, error)
  }
}
