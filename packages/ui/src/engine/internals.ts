// Like the command, this package is a user of the public API, and whatever that cannot do for it comes through this module.

// `catalog.query` names no columns for an empty result, and its row objects put a column called "2024" first.
export { rowChunks } from '@firnlake/data/arrow/steps'
export { SqlSession, statementKinds } from '@firnlake/sql/session'
// `exportTable` can only write a table to a file. A download is a query's rows in a stream, and a cell is spelled alike.
export { planExport } from '@firnlake/transfer/export/plan'
export { toText } from '@firnlake/transfer/export/render'
export { exportQuery } from '@firnlake/transfer/export/run-export'
