// Like the command, this package is a user of the public API, and whatever that cannot do for it comes through this module.

// `catalog.query` names no columns for an empty result, and its row objects put a column called "2024" first.
export { rowChunks } from '@firnlake/data/arrow/steps'
export { SqlSession, statementKinds } from '@firnlake/sql/session'
// Values are spelled as `exportTable` writes them, but that function can only write a table to a file.
export { csvRenderer, toText } from '@firnlake/transfer/export/render'
