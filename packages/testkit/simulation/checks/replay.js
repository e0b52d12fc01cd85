import { spell, TABLES } from '../workload/tables.js'
import { invariant } from './invariant.js'
import { readVersion } from './metadata.js'
import { applyWrite, EMPTY } from './model.js'
import { checkLoss } from './undo.js'

const EXPIRING = ['expire', 'expireByDefault', 'maintainByDefault', 'vacuumByDefault', 'vacuumByForce']

const perTable = (make) => Object.fromEntries(TABLES.map((table) => [table, make(table)]))

/**
 * Replays the operations one at a time, in the order in which the catalog's swaps took them in, and checks
 * that each swap did only what some operation asked for. Moment `n` is the time after swap `n`.
 */
export class Replay {
  /** For each moment, every table's metadata (`versions`) and what it should hold (`contents`). */
  moments = []
  /** What each snapshot should hold, by its id. */
  contents = new Map([[undefined, EMPTY]])
  /** By an operation's id, the `moment` when it landed and the `snapshotIds` that it made. */
  landings = new Map()
  #operations
  /** By a snapshot's id, the stamp of the last swap that it was the head before, or during. */
  #left = new Map()

  constructor(swaps, operations) {
    this.#operations = new Map(operations.map((operation) => [operation.id, operation]))
    for (const [index, { files, isAdvisory, stamp }] of swaps.entries()) {
      invariant(!isAdvisory, 'the catalog flushes every swap', { swap: index })
      const before = this.moments.at(-1)?.versions
      const versions = perTable((table) =>
        before && files[table] === swaps[index - 1].files[table]
          ? before[table]
          : readVersion(files[table], table),
      )
      if (before) this.#step(before, versions, stamp)
      this.moments.push({ versions, contents: perTable((table) => this.contents.get(versions[table].head)) })
    }
  }

  get counts() {
    return { commits: this.moments.length - 1, snapshots: this.contents.size - 1 }
  }

  #step(before, after, stamp) {
    const heads = perTable((table) => before[table].head)
    const added = TABLES.flatMap((table) =>
      [...after[table].snapshots.values()]
        .filter(({ id }) => !before[table].snapshots.has(id))
        .map((snapshot) => ({ ...snapshot, table })),
    )
    for (const id of [...Object.values(heads), ...added.map(({ id }) => id)]) this.#left.set(id, stamp)
    for (const operationId of new Set(added.map((snapshot) => snapshot.operationId))) {
      const snapshots = added.filter((snapshot) => snapshot.operationId === operationId)
      this.#addSnapshots(this.#operations.get(operationId), snapshots, heads)
    }
    for (const table of TABLES) {
      const [was, is] = [before[table], after[table]]
      const isInOrder = is.updatedMs >= was.updatedMs || stamp?.followsWrongClock
      invariant(isInOrder, "a table's time runs backwards only to mend a wrong clock's", { table })
      if (is.head !== heads[table]) this.#moveHead(table, is.head)
      this.#checkTags(was, is)
      this.#checkExpiry(table, was, is, stamp)
    }
  }

  /** Without an operation, the snapshots are a compaction's. */
  #addSnapshots(operation, snapshots, heads) {
    const before = perTable((table) => this.contents.get(heads[table]))
    const after = operation ? applyWrite(operation, before) : before
    if (operation) {
      invariant(after !== before, 'an idempotent write lands once for each version', operation)
      this.#land(operation, snapshots)
    }
    for (const table of TABLES) {
      const [snapshot, second] = snapshots.filter((each) => each.table === table)
      const isUnchanged = spell(after[table].rows) === spell(before[table].rows)
      invariant(snapshot || isUnchanged, 'a transaction lands in all its tables at once', operation)
      invariant(!second, 'a commit lands at most once', snapshots)
      if (!snapshot) continue
      invariant(operation || snapshot.operation === 'replace', 'only writes change rows', snapshot)
      invariant(snapshot.parentId === heads[table], 'a commit builds on the one before it', snapshot)
      this.contents.set(snapshot.id, after[table])
      heads[table] = snapshot.id
    }
  }

  #moveHead(table, head) {
    const rollback = this.#running(table, ['rollback', 'setCurrent']).at(-1)
    invariant(head && rollback?.snapshotId === head, 'only a rollback takes a commit back', { table, head })
    this.#land(rollback, [{ id: head }])
  }

  #checkTags(was, is) {
    for (const [name, id] of was.tags)
      invariant(is.tags.get(name) === id, 'a tag stays where it is', { name })
    for (const [name, id] of is.tags) {
      if (was.tags.has(name)) continue
      const operation = this.#operations.get(name)
      invariant(operation.snapshotId === id, 'a tag names the snapshot that was asked for', operation)
      this.#land(operation, [{ id }])
    }
  }

  #checkExpiry(table, was, is, stamp) {
    for (const id of [is.head, ...is.tags.values()])
      invariant(!id || is.snapshots.has(id), 'expiry keeps the snapshot of every ref', { table, id })
    for (const snapshot of was.snapshots.values()) {
      if (is.snapshots.has(snapshot.id)) continue
      // One that bears a time from the future is judged by `checkLoss` alone.
      const madeMs = snapshot.timestampMs > is.updatedMs ? 0 : snapshot.timestampMs
      const isDue = ({ olderThan = Infinity }) => madeMs <= olderThan
      invariant(this.#running(table, EXPIRING).some(isDue), 'only old snapshots expire', snapshot)
      checkLoss(snapshot, this.#left.get(snapshot.id), stamp, was.retentionMs)
    }
  }

  #land(operation, snapshots) {
    invariant(!this.landings.has(operation.id), 'a commit lands at most once', operation)
    this.landings.set(operation.id, {
      moment: this.moments.length,
      snapshotIds: snapshots.map(({ id }) => id),
    })
  }

  /** The operations that may have made the swap being replayed, oldest first. */
  #running(table, kinds) {
    const moment = this.moments.length
    return [...this.#operations.values()].filter(
      (op) =>
        op.table === table && kinds.includes(op.kind) && op.start < moment && moment <= (op.end ?? moment),
    )
  }
}
