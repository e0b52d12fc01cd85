import { expect } from 'vitest'

// Tests name a table's layout by its properties alone. Any `delta.` property among them makes it a Delta table.

/** A Delta table with no feature switched on. */
export const DELTA = { 'delta.enableDeletionVectors': 'false' }
/** A Delta table whose columns can be renamed, dropped and widened. */
export const DELTA_MAPPED = { 'delta.columnMapping.mode': 'name', 'delta.enableTypeWidening': 'true' }
export const DELTA_VECTORS = { ...DELTA_MAPPED, 'delta.enableDeletionVectors': 'true' }

/** Each format with its plainest properties, for `describe.each`. */
export const FORMATS = [
  ['iceberg', {}],
  ['delta', DELTA],
]

/** Each format with the properties that allow every change to a schema. */
export const EVOLVING_FORMATS = [
  ['iceberg', {}],
  ['delta', DELTA_MAPPED],
]

/** Delta Lake's two ways to take a row out of a file, the second under physical column names. */
export const DELTA_MODES = [
  ['copy-on-write on Delta', DELTA],
  ['deletion vectors on Delta', DELTA_VECTORS],
]

export const isDelta = (properties) => Object.keys(properties ?? {}).some((key) => key.startsWith('delta.'))

/** The options for `createTable`, in the format that their properties stand for. */
export function inFormat(definition) {
  return isDelta(definition.properties) ? { format: 'delta', ...definition } : definition
}

/** The option that selects the commit of a result or history entry. */
export const selecting = ({ snapshotId, version }) => (version === undefined ? { snapshotId } : { version })

/** What `from` and `to` take for that commit. */
export const positionOf = ({ snapshotId, version }) => version ?? snapshotId

/** The members that name that commit in a result or a change. */
export const namesOf = (commit) => ({ snapshotId: commit.snapshotId, ...selecting(commit) })

/** A table's history, less the version that creates a Delta table. */
export async function writesOf(table) {
  return (await table.history()).filter(({ operation }) => operation !== 'CREATE TABLE')
}

/** Brings an earlier commit's rows back: Iceberg moves its head, and Delta Lake commits anew. */
export function goBack(table, { snapshotId, version }) {
  return version === undefined ? table.rollbackToSnapshot(snapshotId) : table.restore({ version })
}

/** How many files of deleted rows are live, counting each deletion vector as one. */
export async function deleteFileCount(table) {
  return (await table.inspect.files()).filter(({ content }) => content !== 'data').length
}

/** What the error must match when a Delta table is asked for something that only Iceberg has. */
export const ONLY_ICEBERG = {
  code: 'UNSUPPORTED_FEATURE',
  message: expect.stringMatching(/only (for )?Iceberg/),
}

/** Whether a column type, in the short form, is or holds one that Delta Lake lacks. */
export const isIcebergType = (type) => /"(time|uuid|fixed|unknown|\w+_ns)\b/.test(JSON.stringify(type))

/** The cases that a format has the column type for, which is at `index` in each. */
export function casesFor(properties, cases, index = 0) {
  return cases.filter((each) => !isDelta(properties) || !isIcebergType(each[index]))
}

/** Switches on what a Delta table needs to rename, drop and widen columns. */
export async function allowEvolution(table) {
  if (table.format === 'delta') await table.updateProperties({ set: DELTA_MAPPED })
}
