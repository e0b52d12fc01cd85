// What each write means, on tables that are plain arrays. It shares no code with the product.

/** A table's rows, and the last version that an idempotent write gave it. */
export const EMPTY = { rows: [], version: -1 }

export const isIn =
  ([low, high]) =>
  ({ key }) =>
    low <= key && key <= high
const outside = (range, rows) => rows.filter((row) => !isIn(range)(row))

const ROWS_AFTER = {
  append: (rows, op) => [...rows, ...op.rows],
  delete: (rows, op) => outside(op.range, rows),
  overwrite: (rows, op) => [...outside(op.range, rows), ...op.rows],
  update: (rows, op) =>
    rows.map((row) => (isIn(op.range)(row) ? { ...row, value: row.value + op.increase } : row)),
  upsert: (rows, op) => [
    ...rows.map((row) => op.rows.find(({ key }) => key === row.key) ?? row),
    ...op.rows.filter(({ key }) => !rows.some((row) => row.key === key)),
  ],
}

export function isWrite({ kind }) {
  return kind in ROWS_AFTER || kind === 'appendOnce' || kind === 'transfer'
}

/** The contents of each table after a write, given those before it. */
export function applyWrite(op, tables) {
  const { rows, version } = tables[op.table]
  const becomes = (rows, newVersion = version) => ({ ...tables, [op.table]: { rows, version: newVersion } })
  if (op.kind === 'appendOnce')
    return op.version > version ? becomes([...rows, ...op.rows], op.version) : tables
  if (op.kind !== 'transfer') return becomes(ROWS_AFTER[op.kind](rows, op))

  const value = rows.filter(isIn(op.range)).reduce((sum, row) => sum + row.value, 0) % 1000
  const deposit = { kind: 'append', table: op.to, rows: [{ key: op.range[0], value }] }
  return applyWrite(deposit, op.keepsSource ? tables : becomes(outside(op.range, rows)))
}
