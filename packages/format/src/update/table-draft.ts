import { FirnlakeError, show, tableReplaced } from '@firnlake/model/errors'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'
import {
  logAfterRemoval,
  memoryHistory,
  requireKnownVersion,
  type TableHistory,
  type TableState,
  type TimeCorrection,
  walkAncestry,
  withCorrectTimes,
} from '../metadata/history.js'
import { MAIN_BRANCH, type Snapshot, type SnapshotLogEntry, type SnapshotRef } from '../metadata/snapshot.js'
import type { TableMetadata } from '../metadata/table-metadata.js'
import {
  type Change,
  ID_REQUIREMENTS,
  type Operation,
  type Requirement,
  type Update,
  updatesOf,
} from './operation.js'
import { validateResult, validateUpdates } from './validate-updates.js'

/**
 * A table as it will be once some changes are committed. It is a `TableState` itself, so one operation
 * can build on another, and all of them land with one swap.
 */
export class TableDraft implements TableState {
  readonly base: TableState
  readonly timestampMs: number
  readonly metadata: TableMetadata
  readonly updates: readonly Update[]
  readonly addedSnapshots: readonly Snapshot[]
  readonly replacedSnapshots: ReadonlyMap<bigint, Snapshot>
  readonly removedSnapshots: ReadonlySet<bigint>
  /** The refs that the updates set, or removed (`undefined`). */
  readonly changedRefs: ReadonlyMap<string, SnapshotRef | undefined>
  readonly timeCorrection: TimeCorrection | undefined
  readonly history: TableHistory

  /** A draft without changes, for a commit at that time. */
  static of(base: TableState, timestampMs: number): TableDraft {
    return new TableDraft(base, timestampMs, base.metadata, [])
  }

  private constructor(
    base: TableState,
    timestampMs: number,
    metadata: TableMetadata,
    updates: readonly Update[],
  ) {
    this.base = base
    this.timestampMs = timestampMs
    this.metadata = metadata
    this.updates = updates
    this.addedSnapshots = updatesOf(updates, 'add-snapshot').map(({ snapshot }) => snapshot)
    this.replacedSnapshots = new Map(
      updatesOf(updates, 'replace-snapshots').flatMap(({ snapshots }) =>
        snapshots.map((snapshot) => [snapshot.snapshotId, snapshot]),
      ),
    )
    this.removedSnapshots = new Set(
      updatesOf(updates, 'remove-snapshots').flatMap((each) => each.snapshotIds),
    )
    this.changedRefs = new Map(
      updates.flatMap((update): [string, SnapshotRef | undefined][] => {
        if (update.action === 'set-snapshot-ref') return [[update.name, update.ref]]
        return update.action === 'remove-snapshot-ref' ? [[update.name, undefined]] : []
      }),
    )
    this.timeCorrection = updates.find((update) => update.action === 'correct-times')
    this.history = withoutRemoved(draftHistory(this), this.removedSnapshots)
  }

  get name(): string {
    return this.base.name
  }

  get metadataLocation(): string {
    return this.base.metadataLocation
  }

  /** The draft's entry for the snapshot log. Readers never see the snapshots before its last, so those get none. */
  get addedLog(): SnapshotLogEntry[] {
    const snapshotId = this.metadata.currentSnapshotId
    const moved = snapshotId !== undefined && snapshotId !== this.base.metadata.currentSnapshotId
    if (!moved) return []
    const move = updatesOf(this.updates, 'set-snapshot-ref').findLast(({ name }) => name === MAIN_BRANCH)
    return [{ snapshotId, timestampMs: Math.min(move?.loggedMs ?? Infinity, this.timestampMs) }]
  }

  /**
   * The draft with one more change. Every commit passes through here. It raises an error if a requirement does not
   * hold, or if the updates would make the metadata invalid.
   */
  async apply({ updates, requirements }: Change): Promise<TableDraft> {
    for (const requirement of requirements) await requireMet(requirement, this)
    if (updates.length === 0) return this
    requireKnownVersion(this)
    const metadata = await validateUpdates(this, updates, this.timestampMs)
    const next = new TableDraft(this.base, this.timestampMs, metadata, [...this.updates, ...updates])
    await validateResult(this, next, updates)
    return next
  }
}

/** Operations as one, each planned on top of those before it. The result takes over their staged files. */
export function inSequence(operations: readonly Operation[], storage: Storage): Operation {
  const files = new StagedFiles(storage)
  for (const operation of operations) if (operation.files) files.include(operation.files)
  return {
    files,
    async plan(table, attempt) {
      let draft = TableDraft.of(table, attempt.timestampMs)
      const first = new Map<string, Requirement>()
      for (const operation of operations) {
        const change = await operation.plan(draft, attempt)
        draft = await draft.apply(change)
        // Only the first requirement on a ref or an id is about the committed table. Later ones are about the draft.
        for (const each of change.requirements) {
          const subject = 'ref' in each ? `ref ${each.ref}` : each.type
          if (!first.has(subject)) first.set(subject, each)
        }
      }
      return { updates: draft.updates, requirements: [...first.values()] }
    },
  }
}

/** Raises `TABLE_REPLACED` unless the name still belongs to the table with that UUID. */
export function requireSameTable(table: TableState, uuid: string | undefined): void {
  if (uuid !== undefined && table.metadata.tableUuid !== uuid) throw tableReplaced(table.name)
}

async function requireMet(requirement: Requirement, table: TableState): Promise<void> {
  if (requirement.type === 'assert-table-uuid') return requireSameTable(table, requirement.uuid)
  if (requirement.type !== 'assert-ref-snapshot-id') {
    if (table.metadata[ID_REQUIREMENTS[requirement.type]] === requirement.id) return
    throw new FirnlakeError(
      'COMMIT_CONFLICT',
      `Another commit changed the definition of ${table.name}. Run the operation again.`,
      { table: table.name },
    )
  }
  const snapshotId = (await table.history.ref(requirement.ref))?.snapshotId
  if (snapshotId === requirement.snapshotId) return
  throw new FirnlakeError(
    'COMMIT_CONFLICT',
    `Another commit moved ${show(requirement.ref)} of ${table.name} to snapshot ${snapshotId}. Run the operation again.`,
    { table: table.name, snapshotId },
  )
}

function draftHistory(draft: TableDraft): TableHistory {
  const base = corrected(draft.base.history, draft.timeCorrection)
  const added = new Map(draft.addedSnapshots.map((snapshot) => [snapshot.snapshotId, snapshot]))
  /** The snapshot's ancestors that the draft added, and the first ancestor that the base must be asked about. */
  const splitAncestry = (id: bigint): { own: Snapshot[]; rest: bigint | undefined } => {
    const own = walkAncestry(id, added)
    return { own, rest: own.length > 0 ? own.at(-1)!.parentId : id }
  }
  return {
    snapshot: async (id) => added.get(id) ?? draft.replacedSnapshots.get(id) ?? base.snapshot(id),
    ref: async (name) => (draft.changedRefs.has(name) ? draft.changedRefs.get(name) : base.ref(name)),
    async logEntryAt(timestampMs) {
      const [entry] = draft.addedLog
      if (entry && entry.timestampMs <= timestampMs) return { entry, next: undefined }
      const found = await base.logEntryAt(timestampMs)
      return found && { entry: found.entry, next: found.next ?? entry }
    },
    async ancestry(id) {
      const { own, rest } = splitAncestry(id)
      return [...own, ...(rest === undefined ? [] : await base.ancestry(rest))]
    },
    async descendsFrom(id, ancestorId) {
      const { own, rest } = splitAncestry(id)
      if (own.some(({ snapshotId }) => snapshotId === ancestorId)) return true
      return rest !== undefined && base.descendsFrom(rest, ancestorId)
    },
    snapshots: async () => [
      ...(await base.snapshots()).map((each) => draft.replacedSnapshots.get(each.snapshotId) ?? each),
      ...draft.addedSnapshots,
    ],
    log: async () => [...(await base.log()), ...draft.addedLog],
    refs: async () => withChangedRefs(await base.refs(), draft),
  }
}

function corrected(history: TableHistory, correction: TimeCorrection | undefined): TableHistory {
  if (!correction) return history
  const log = async (): Promise<SnapshotLogEntry[]> => withCorrectTimes(await history.log(), correction)
  return {
    ...history,
    log,
    logEntryAt: async (timestampMs) =>
      memoryHistory({ snapshots: [], log: await log(), refs: new Map() }).logEntryAt(timestampMs),
  }
}

function withoutRemoved(history: TableHistory, removed: ReadonlySet<bigint>): TableHistory {
  if (removed.size === 0) return history
  const isRemoved = ({ snapshotId }: { snapshotId: bigint }): boolean => removed.has(snapshotId)
  const snapshots = async (): Promise<Snapshot[]> =>
    (await history.snapshots()).filter((each) => !isRemoved(each))
  const log = async (): Promise<SnapshotLogEntry[]> => logAfterRemoval(await history.log(), isRemoved)
  const remaining = async (): Promise<TableHistory> =>
    memoryHistory({ snapshots: await snapshots(), log: await log(), refs: new Map() })
  return {
    ...history,
    snapshots,
    log,
    snapshot: async (id) => (removed.has(id) ? undefined : history.snapshot(id)),
    logEntryAt: async (timestampMs) => (await remaining()).logEntryAt(timestampMs),
    ancestry: async (id) => (await remaining()).ancestry(id),
    descendsFrom: async (id, ancestorId) => (await remaining()).descendsFrom(id, ancestorId),
  }
}

/** The refs after the draft's changes. */
export function withChangedRefs(
  refs: ReadonlyMap<string, SnapshotRef>,
  draft: TableDraft,
): Map<string, SnapshotRef> {
  const changed = new Map(refs)
  for (const [name, ref] of draft.changedRefs) {
    if (ref) changed.set(name, ref)
    else changed.delete(name)
  }
  return changed
}

/** The committed version that a table, which may be a draft, builds on. */
export function committedState(table: TableState): TableState {
  return table instanceof TableDraft ? committedState(table.base) : table
}

/** The ids of a table's snapshots that have yet to be committed. */
export function uncommittedSnapshots(table: TableState): bigint[] {
  if (!(table instanceof TableDraft)) return []
  return [...uncommittedSnapshots(table.base), ...table.addedSnapshots.map(({ snapshotId }) => snapshotId)]
}

/** The snapshot, or its nearest ancestor that is not among `skipped`. */
export async function ancestorOutside(
  table: TableState,
  snapshot: Snapshot | undefined,
  skipped: readonly bigint[],
): Promise<Snapshot | undefined> {
  if (!snapshot || !skipped.includes(snapshot.snapshotId)) return snapshot
  const { parentId } = snapshot
  return parentId === undefined
    ? undefined
    : ancestorOutside(table, await table.history.snapshot(parentId), skipped)
}
