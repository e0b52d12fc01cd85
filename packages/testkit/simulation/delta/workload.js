// The shared workload, with Delta Lake's own operations in the place of Iceberg's.
import { drawArguments } from '../workload/draw.js'
import { landing, nothing, PERFORM, signed, transfer } from '../workload/perform.js'
import { onlySet, rowsOf, TABLES } from '../workload/tables.js'

/** How long each table keeps removed files in a rush. Unlike force, a short time keeps the margin for running writes. */
const FILE_RETENTION_MS = { x: 0, y: 3 * 86_400_000 }

const SWITCHES = ['delta.enableDeletionVectors', 'delta.enableInCommitTimestamps']

/** Creates the tables, each with its own draw of partitioning, features and log retention. */
export async function createDeltaTables(catalog, random, properties = {}) {
  for (const name of TABLES) {
    await catalog.createTable(`db.${name}`, {
      format: 'delta',
      schema: { key: 'int not null', value: 'int' },
      partitionBy: random.pick([[], [], [], ['key']]),
      properties: onlySet({
        ...Object.fromEntries(SWITCHES.map((key) => [key, String(random.chance(0.5))])),
        'delta.columnMapping.mode': random.pick(['none', 'none', 'name']),
        'delta.checkpointInterval': random.pick(['2', '3', '5']),
        'delta.logRetentionDuration': `${random.pick([0, 20, 2 * 86_400_000])} milliseconds`,
        'delta.deletedFileRetentionDuration': `${FILE_RETENTION_MS[name]} milliseconds`,
        ...properties,
      }),
    })
  }
}

/** No two operations add the same column. */
export const columnOf = ({ id }) => id.replace('.', '_')

const { append, appendOnce, update, upsert, overwrite, scan, travelInTime, history, verify, optimize } =
  PERFORM
const retention = ({ olderThan, retainLast }) => ({ olderThan: new Date(olderThan), retainLast })

export const DELTA_WORKLOAD = {
  roles: {
    appender: { append: 5, appendOnce: 3, appendWider: 1 },
    writer: { append: 1, appendOnce: 1, delete: 2, update: 2, upsert: 2, overwrite: 1, transfer: 3 },
    reader: { scan: 3, travel: 2, travelInTime: 2, verify: 1 },
    maintainer: { optimize: 3, vacuum: 6, maintain: 1 },
    forcer: { vacuumByForce: 1 },
    janitor: { vacuum: 1, maintain: 1 },
    caretaker: { maintainByDefault: 1, vacuumByDefault: 1 },
    curator: { restore: 6, addColumn: 1, setProperty: 1 },
    undoer: { restore: 1 },
  },
  aimed: ['travel', 'travelInTime', 'restore'],

  drawArguments(kind, context) {
    const { random, table, nowMs } = context
    switch (kind) {
      case 'appendWider':
        return drawArguments('append', context)
      case 'transfer':
        // A transaction has only one table.
        return { ...drawArguments(kind, context), to: table }
      case 'vacuum':
      case 'maintain':
        return {
          olderThan: nowMs - FILE_RETENTION_MS[table] - random.pick([0, 0, 20]),
          retainLast: random.pick([1, 1, 3]),
        }
      case 'setProperty':
        return { key: random.pick(SWITCHES), value: String(random.chance(0.7)) }
      default:
        return drawArguments(kind, context)
    }
  },

  perform: {
    ...{ append, appendOnce, update, upsert, overwrite, scan, travelInTime, history, verify, optimize },
    delete: PERFORM.delete,
    maintainByDefault: PERFORM.maintainByDefault,
    vacuumByDefault: PERFORM.vacuumByDefault,
    vacuumByForce: PERFORM.vacuumByForce,
    appendWider(table, op) {
      const rows = op.rows.map((row) => ({ ...row, [columnOf(op)]: 'new' }))
      return table.append(rows, { ...signed(op), mergeSchema: true }).then(landing)
    },
    // A draft has no version of its own to report.
    transfer: (table, op) =>
      table.transaction((draft) => transfer(draft, draft, op)).then(({ committed }) => ({ committed })),
    travel: (table, { snapshotId }) => rowsOf(table, { version: Number(snapshotId) }),
    restore: (table, { snapshotId }) => table.restore({ version: Number(snapshotId) }).then(landing),
    vacuum: (table, op) => table.vacuum(retention(op)).then(nothing),
    maintain: (table, op) => table.maintain(retention(op)).then(nothing),
    addColumn: (table, op) => table.addColumn(columnOf(op), 'string'),
    setProperty: (table, { id, key, value }) =>
      table.updateProperties({ set: { [key]: value, 'operation-id': id } }),
  },
}
