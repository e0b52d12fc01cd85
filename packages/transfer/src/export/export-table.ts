import { inputBatches } from '@firnlake/data/write/input'
import { checkOptions, checkText } from '@firnlake/model/arguments/checks'
import { aboutTable, invalidArgument, show } from '@firnlake/model/errors'
import {
  checkScanOptions,
  type ScanOptions,
  selectFields,
  toSelector,
  VERSION_OPTIONS,
} from '@firnlake/table/scan/scan-options'
import type { Rows } from '@firnlake/table/scan/sql-result'
import { adapterOf, type Table } from '@firnlake/table/table'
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
    'nearest',
  ])
  const { format, replace, escapeFormulas, ...scan } = options
  const { exporterTo } = await import('./export-rows.js')
  return exporterTo(path, { format, replace, escapeFormulas, signal: scan.signal })(
    await scannedRows(table, scan),
  )
}

/** A scan with its columns, which a file must state even if there are no rows. */
export async function scannedRows(table: Table, options: ScanOptions): Promise<Rows> {
  const format = adapterOf(table)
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
