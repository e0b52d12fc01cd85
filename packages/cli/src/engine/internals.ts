// The command is a user of the public API, `@firnlake/firnlake`. Whatever that API cannot do for it comes through this
// module, and the lint allows it nowhere else. `firnlake --help` loads this module, so anything heavy is loaded on call.

// `tables --json` gives a name's namespace and table apart, and the API gives only the whole name.
export { parseTableName } from '@firnlake/catalog/api/names'
// `serve` states the default in its help, and checks its flags before it makes a warehouse to serve.
export { DEFAULT_PORT, settingsOf } from '@firnlake/server/settings'
// A mistyped name gets the same suggestion here as in SQL.
export { didYouMean } from '@firnlake/table/arguments/suggest'
// Values are printed as `exportTable` writes them, but that function can only write a table to a file.
export { toJsonValue } from '@firnlake/table/scan/json-values'
export type { Rows } from '@firnlake/table/scan/sql-result'
// `diff` reads a version's name as SQL's `table_diff` does, and the API takes only one whose kind is given.
export { versionNamed } from '@firnlake/table/scan/version-text'
// The help lists the words that these options take, and the API has those words only as types.
export { EXPORT_FORMATS } from '@firnlake/transfer/export/options'
export type { ExportPlan } from '@firnlake/transfer/export/plan'
export {
  CHUNK_BYTES,
  csvRenderer,
  jsonRenderer,
  type Renderer,
  renderChunk,
  toText,
} from '@firnlake/transfer/export/render'
export { CHOICES } from '@firnlake/transfer/import/shared/choices'

export type Sql = Pick<typeof import('@firnlake/sql/session'), 'SqlSession' | 'statementKinds'> &
  Pick<typeof import('@firnlake/sql/syntax/tokens'), 'isComplete'> &
  Pick<typeof import('@firnlake/data/arrow/row-reader'), 'toRowObjects'>
type Export = Pick<typeof import('@firnlake/transfer/export/plan'), 'planExport'> &
  Pick<typeof import('@firnlake/transfer/export/run-export'), 'exportScan' | 'exportQuery'>
type Import = Pick<typeof import('@firnlake/transfer/import/run-import'), 'runImport'> &
  Pick<typeof import('@firnlake/transfer/import/shared/options'), 'WrongUsage'>

/** `catalog.sql` gives only a script's last result and forgets `USE` between calls. `catalog.query` runs no script. */
export async function loadSql(): Promise<Sql> {
  const { SqlSession, statementKinds } = await import('@firnlake/sql/session')
  const { isComplete } = await import('@firnlake/sql/syntax/tokens')
  const { toRowObjects } = await import('@firnlake/data/arrow/row-reader')
  return { SqlSession, statementKinds, isComplete, toRowObjects }
}

/** `exportTable` cannot write to standard output, nor write the rows of a query. */
export async function loadExport(): Promise<Export> {
  const { planExport } = await import('@firnlake/transfer/export/plan')
  const { exportScan, exportQuery } = await import('@firnlake/transfer/export/run-export')
  return { planExport, exportScan, exportQuery }
}

/** `importFiles` needs an open catalog, but the command makes no warehouse until the files have passed their checks. */
export async function loadImport(): Promise<Import> {
  const { runImport } = await import('@firnlake/transfer/import/run-import')
  const { WrongUsage } = await import('@firnlake/transfer/import/shared/options')
  return { runImport, WrongUsage }
}
