import { rowValue } from './types.js'

/** A table as plain data. Rows are objects by column id, and nothing in it is ever changed in place. */
export class Model {
  /** `{ id, name, type, required, fallback }`, where `fallback` is the default value. */
  columns = []
  /** `{ columnId, transform, name }` */
  partitioning = []
  sortedBy = []
  /** The columns that have partitioned the table. They cannot be dropped in version 1, nor in merge-on-read mode. */
  pinned = []
  /** `{ id, parentId, columns, rows }` for each retained snapshot, oldest first. */
  snapshots = []
  /** Snapshot ids by branch. */
  heads = { main: null }
  /** 1 to 3 for Iceberg, or `'delta'`. There every version is a snapshot, with its number as the id. */
  formatVersion
  /** The Delta properties that decide what can be done. */
  properties = {}
  /** In a transaction, the head that it started from. */
  base
  lastId = 0

  constructor(formatVersion) {
    this.formatVersion = formatVersion
  }

  get isDelta() {
    return this.formatVersion === 'delta'
  }

  copy() {
    return Object.assign(new Model(), this)
  }

  snapshot(id) {
    return this.snapshots.find((snapshot) => snapshot.id === id)
  }

  /** A snapshot and its retained ancestors, newest first. */
  ancestry(id) {
    const snapshot = this.snapshot(id)
    return snapshot ? [snapshot, ...this.ancestry(snapshot.parentId)] : []
  }

  /** A snapshot's rows, with a value for each of the columns and no other. */
  rowsAt(id, columns = this.columns) {
    return (this.snapshot(id)?.rows ?? []).map((row) => completed(row, columns))
  }

  moveHead(branch, id) {
    this.heads = { ...this.heads, [branch]: id }
  }

  commit(branch, id, rows) {
    const { columns, properties } = this
    this.snapshots = [...this.snapshots, { id, parentId: this.heads[branch], columns, properties, rows }]
    this.moveHead(branch, id)
  }

  /** Commits the next Delta version. */
  commitVersion(rows = this.rowsAt(this.heads.main)) {
    this.commit('main', this.snapshots.length, rows)
  }

  /** The Delta version that a call reports. A transaction has no number until it ends. */
  get version() {
    return this.base ?? this.heads.main
  }

  /** Ends a transaction. On Delta Lake all that it did becomes one version. */
  settle() {
    const { base, heads } = this
    this.base = undefined
    if (!this.isDelta || heads.main === base) return
    const rows = this.rowsAt(heads.main)
    this.snapshots = this.snapshots.slice(0, base + 1)
    this.moveHead('main', base)
    this.commitVersion(rows)
  }

  /** The option that selects a snapshot. */
  selecting(id) {
    return this.isDelta ? { version: id } : { snapshotId: id }
  }

  /**
   * Of a snapshot's columns, those that no restore has brought back after `from`. A dropped column's values
   * stay in the files that happen not to be rewritten, and the model knows nothing of files.
   */
  unbrokenColumns(id, from = 0) {
    const { columns } = this.snapshot(id)
    if (!this.isDelta) return columns
    const has = (snapshot, column) => snapshot.columns.some((each) => each.id === column.id)
    return columns.filter((column) =>
      this.snapshots
        .slice(from, id + 1)
        .every(
          (snapshot) =>
            has(snapshot, column) ||
            !this.snapshots.slice(0, snapshot.id).some((earlier) => has(earlier, column)),
        ),
    )
  }

  addColumn(column) {
    const id = ++this.lastId
    this.columns = [...this.columns, { id, name: `c${id}`, fallback: null, ...column }]
    return this.columns.at(-1)
  }

  changeColumn(column, changes) {
    this.columns = this.columns.map((each) => (each === column ? { ...each, ...changes } : each))
  }

  partitionOf(row) {
    const values = this.partitioning.map(({ columnId, transform }) =>
      row[columnId] === null ? null : transform.of(row[columnId]),
    )
    return JSON.stringify(values)
  }
}

/** A row with defaults for the columns that it lacks. */
export function completed(row, columns) {
  return Object.fromEntries(columns.map(({ id, fallback }) => [id, id in row ? row[id] : fallback]))
}

/** A model's rows as row objects. A column that a row lacks is left out. */
export function rowObjects(rows, columns) {
  return rows.map((row) =>
    Object.fromEntries(
      columns.filter(({ id }) => id in row).map((column) => [column.name, rowValue(column, row[column.id])]),
    ),
  )
}

/** The rows of `rows` that are left once each of `others` has taken away one equal to it. */
export function without(rows, others) {
  const left = others.map((row) => JSON.stringify(row))
  return rows.filter((row) => {
    const index = left.indexOf(JSON.stringify(row))
    if (index >= 0) left.splice(index, 1)
    return index < 0
  })
}
