// An operation is plain data, so that it can be journalled by one process and replayed by another.
import { LAST_KEY, TABLES } from './tables.js'

const HOUR_MS = 3_600_000

/** How often each role does each kind of operation. A run has one curator or undoer, so a rollback is known to be its. */
export const ROLES = {
  appender: { append: 3, appendOnce: 1 },
  writer: { append: 1, appendOnce: 1, delete: 2, update: 2, upsert: 2, overwrite: 1, transfer: 3 },
  reader: { scan: 3, view: 3, travel: 2, travelInTime: 2, verify: 1 },
  maintainer: { optimize: 4, rewriteManifests: 1, expire: 5, maintainByDefault: 1 },
  forcer: { vacuumByForce: 1 },
  janitor: { removeOrphans: 1, maintainByDefault: 1 },
  caretaker: { maintainByDefault: 2, vacuumByDefault: 1, expireByDefault: 1 },
  curator: { tag: 2, rollback: 2, setCurrent: 1, expire: 1 },
  undoer: { rollback: 3, setCurrent: 2, tag: 1 },
}

/** The kinds that are aimed at a snapshot, and so follow a look at the history. */
export const AIMED = ['travel', 'travelInTime', 'tag', 'rollback', 'setCurrent']

/** What an operation of some kind needs besides its table. */
export function drawArguments(kind, { random, table, snapshot, nowMs, round }) {
  const low = random.between(0, LAST_KEY)
  const range = [low, low + random.between(0, 3)]
  const keys = new Set([low, random.between(0, LAST_KEY), random.between(0, LAST_KEY)])
  const rows = [...keys].map((key) => ({ key, value: random.between(0, 999) }))
  switch (kind) {
    case 'append':
    case 'upsert':
      return { rows }
    case 'appendOnce':
      return { rows, version: round + random.between(0, 1) }
    case 'delete':
    case 'scan':
      return { range }
    case 'update':
      return { range, increase: random.between(1, 999) }
    case 'overwrite':
      return { range, rows }
    case 'transfer':
      return { range, to: TABLES.find((other) => other !== table), keepsSource: random.chance(0.4) }
    case 'travelInTime':
      return { asOf: snapshot.timestampMs + random.between(0, 5) }
    case 'optimize':
      return { sortBy: random.pick([undefined, undefined, ['value']]) }
    case 'expire':
      return {
        olderThan: nowMs + random.pick([HOUR_MS, 0, -20]),
        retainLast: random.between(1, 2),
        force: true,
      }
    case 'vacuumByForce':
      return { olderThan: nowMs + random.pick([0, 0, HOUR_MS]), retainLast: 1, force: true }
    case 'removeOrphans':
      // Longer than any write and any jump of the clock, as it has to be.
      return { olderThan: nowMs - 30 * HOUR_MS }
    default:
      return snapshot && { snapshotId: snapshot.snapshotId }
  }
}
