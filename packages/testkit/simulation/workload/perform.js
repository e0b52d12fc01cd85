import { rowsOf, TABLES } from './tables.js'

const within = ([low, high]) => `key BETWEEN ${low} AND ${high}`
/** Each snapshot names its operation, which is how the checks learn the order of commits. */
export const signed = ({ id }) => ({ summary: { 'operation-id': id } })
/** On Delta Lake, a version's number stands in for a snapshot's id. */
export const landing = ({ committed, snapshotId, version }) => ({
  committed,
  snapshotId: String(snapshotId ?? version ?? null),
})
export const nothing = () => null

/** Writes what it has read, so that a stale read shows in the rows. */
export async function transfer(source, target, op) {
  const rows = await source.scan({ where: within(op.range) }).toArray()
  if (!op.keepsSource) await source.delete(within(op.range), signed(op))
  const value = rows.reduce((sum, row) => sum + row.value, 0) % 1000
  return landing(await target.append([{ key: op.range[0], value }], signed(op)))
}

/** Each kind of operation, as calls to the public API. The results survive JSON. */
export const PERFORM = {
  append: (table, op) => table.append(op.rows, signed(op)).then(landing),
  appendOnce: (table, op) =>
    table.append(op.rows, { ...signed(op), txn: { appId: 'loader', version: op.version } }).then(landing),
  delete: (table, op) => table.delete(within(op.range), signed(op)).then(landing),
  update: (table, op, { sql }) =>
    table
      .update({ ...signed(op), set: { value: sql`value + ${op.increase}` }, where: within(op.range) })
      .then(landing),
  upsert: (table, op) => table.upsert(op.rows, { ...signed(op), on: ['key'] }).then(landing),
  overwrite: (table, op) =>
    table.overwrite(op.rows, { ...signed(op), where: within(op.range) }).then(landing),
  transfer: (table, op, { catalog }) =>
    catalog.transaction([table, `db.${op.to}`], (source, target) => transfer(source, target, op)),

  scan: (table, op) => rowsOf(table, { where: within(op.range) }),
  async view(_table, _op, { catalog }) {
    const seen = []
    for (const table of await catalog.readView(TABLES.map((name) => `db.${name}`)))
      seen.push(await rowsOf(table))
    return seen
  },
  travel: (table, { snapshotId }) => rowsOf(table, { snapshotId }),
  travelInTime: (table, { asOf }) => rowsOf(table, { asOf: new Date(asOf) }),
  history: async (table) =>
    (await table.history()).map(({ snapshotId, version, timestamp }) => ({
      snapshotId: String(snapshotId ?? version),
      timestampMs: timestamp.getTime(),
    })),
  verify: async (table) => (await table.verify()).problems.map(({ message }) => message),

  optimize: (table, { sortBy }) => table.optimize({ sortBy }).then(nothing),
  rewriteManifests: (table) => table.rewriteManifests().then(nothing),
  expire: (table, { olderThan, retainLast }) =>
    table.expireSnapshots({ olderThan: new Date(olderThan), retainLast, force: true }).then(nothing),
  removeOrphans: (table, { olderThan }) =>
    table.removeOrphanFiles({ olderThan: new Date(olderThan) }).then(nothing),
  maintainByDefault: (table) => table.maintain().then(nothing),
  vacuumByDefault: (table) => table.vacuum().then(nothing),
  expireByDefault: (table) => table.expireSnapshots().then(nothing),
  vacuumByForce: (table, { olderThan }) =>
    table.vacuum({ olderThan: new Date(olderThan), force: true }).then(nothing),

  tag: (table, { id, snapshotId }) => table.createTag(id, { snapshotId }),
  rollback: (table, { snapshotId }) => table.rollbackToSnapshot(snapshotId).then(landing),
  setCurrent: (table, { snapshotId }) => table.setCurrentSnapshot(snapshotId).then(landing),
}
