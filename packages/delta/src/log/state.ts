import { filePathKey } from '../files/paths.js'
import {
  type Actions,
  type Add,
  actionsOf,
  type DomainMetadata,
  type FileAction,
  type FileActions,
  type Metadata,
  type Protocol,
  type Remove,
  type Txn,
} from '../protocol/actions.js'
import { damagedLog, type LogPlace } from '../protocol/log-files.js'

/** After this many commits their file actions are reconciled, or a writer that never scans would hold them all. */
const MAX_PENDING_COMMITS = 1000

/** Stands for no version. The protocol cannot remove a `txn` action, and Spark answers -1 where there is none. */
export const NO_TXN_VERSION = -1n

/** A version's data files. */
interface FileSet {
  /** By `filePathKey`, oldest first. */
  readonly live: ReadonlyMap<string, Add>
  /** By `logicalFileKey`. */
  readonly tombstones: ReadonlyMap<string, Remove>
}

/** The file actions of the commits that have yet to be reconciled, newest first. */
interface Pending extends FileActions {
  readonly earlier: Pending | undefined
  readonly count: number
}

/**
 * A logical file is a path and a deletion vector: the same path with another vector holds other rows.
 * https://github.com/delta-io/delta/blob/master/PROTOCOL.md#add-file-and-remove-file
 */
export function logicalFileKey({
  path,
  deletionVector: vector,
}: Pick<FileAction, 'path' | 'deletionVector'>): string {
  const key = filePathKey(path)
  return vector ? `${key}\n${vector.storageType}${vector.pathOrInlineDv}@${vector.offset ?? ''}` : key
}

/**
 * A table at one version, which the protocol calls a snapshot: the log up to there, reconciled. Its rows never change.
 * https://github.com/delta-io/delta/blob/master/PROTOCOL.md#action-reconciliation
 */
export class DeltaState {
  readonly version: number
  readonly protocol: Protocol
  readonly metadata: Metadata
  readonly txns: ReadonlyMap<string, Txn>
  readonly domains: ReadonlyMap<string, DomainMetadata>
  #reconciled: FileSet & { readonly tombstones: Map<string, Remove> }
  #pending: Pending | undefined

  /** The state that a checkpoint, or a table's first commit, gives. It throws if they define no table. */
  static first(version: number, actions: Actions): DeltaState {
    return new DeltaState(version, undefined, actions)
  }

  private constructor(version: number, before: DeltaState | undefined, actions: Actions) {
    const { protocol = before?.protocol, metadata = before?.metadata, adds, removes } = actions
    if (!protocol || !metadata) throw new Error(`it has no ${protocol ? 'metaData' : 'protocol'} action`)
    this.version = version
    this.protocol = protocol
    this.metadata = metadata
    this.txns = latestByKey(before?.txns, actions.txns, 'appId')
    this.domains = latestByKey(before?.domains, actions.domains, 'domain')
    this.#reconciled = before ? before.#reconciled : { live: new Map(), tombstones: new Map() }
    const earlier = before ? before.#pending : undefined
    this.#pending =
      adds.length + removes.length > 0
        ? { adds, removes, earlier, count: (earlier?.count ?? 0) + 1 }
        : earlier
    if ((this.#pending?.count ?? 0) > MAX_PENDING_COMMITS) this.files()
  }

  /** The state after one more commit. The cost does not grow with the table's files. */
  apply(actions: Actions, version: number = this.version + 1): DeltaState {
    return new DeltaState(version, this, actions)
  }

  files(): FileSet {
    if (!this.#pending) return this.#reconciled
    const commits: FileActions[] = []
    for (let each: Pending | undefined = this.#pending; each; each = each.earlier) commits.push(each)
    const [live, tombstones] = [new Map(this.#reconciled.live), new Map(this.#reconciled.tombstones)]
    for (const { adds, removes } of commits.reverse()) {
      for (const remove of removes) {
        const [path, key] = [filePathKey(remove.path), logicalFileKey(remove)]
        const added = live.get(path)
        if (added && logicalFileKey(added) === key) live.delete(path)
        tombstones.set(key, remove)
      }
      for (const add of adds) {
        live.set(filePathKey(add.path), add)
        if (tombstones.size > 0) tombstones.delete(logicalFileKey(add))
      }
    }
    this.#reconciled = { live, tombstones }
    this.#pending = undefined
    return this.#reconciled
  }

  /** The same version, for a replay that has no use for the tombstones and would only copy them. */
  withoutTombstones(): DeltaState {
    const copy = this.apply(actionsOf(), this.version)
    copy.#reconciled = { live: this.files().live, tombstones: new Map() }
    copy.#pending = undefined
    return copy
  }

  /** Whether a removal is the last that this version knows of its file. */
  hasTombstone(remove: Remove): boolean {
    const own = this.files().tombstones.get(logicalFileKey(remove))
    return own !== undefined && own.deletionTimestamp === remove.deletionTimestamp
  }

  /** Drops the tombstones of deleted files, here and in the states built on this one from now on. Returns those that it had. */
  forgetTombstones(removes: readonly Remove[]): Remove[] {
    const own = removes.filter((remove) => this.hasTombstone(remove))
    for (const remove of own) this.#reconciled.tombstones.delete(logicalFileKey(remove))
    return own
  }

  /** The last version that an application has committed, unless a restore took them all back. */
  txnVersion(appId: string): bigint | undefined {
    const version = this.txns.get(appId)?.version
    return version === NO_TXN_VERSION ? undefined : version
  }

  /** Whether the file is in the table, with the same rows deleted. */
  has(file: FileAction): boolean {
    const live = this.files().live.get(filePathKey(file.path))
    return live !== undefined && logicalFileKey(live) === logicalFileKey(file)
  }
}

/** The state that a checkpoint or a first commit gives. Raises `CORRUPT_LOG` if that file defines no table. */
export function initialState(place: LogPlace, file: string, version: number, actions: Actions): DeltaState {
  try {
    return DeltaState.first(version, actions)
  } catch (cause) {
    throw damagedLog(place, file, cause)
  }
}

/** The newest action for each key wins, and one that is marked as removed leaves none. */
function latestByKey<Key extends string, Action extends Record<Key, string> & { readonly removed?: boolean }>(
  before: ReadonlyMap<string, Action> = new Map(),
  actions: readonly Action[],
  key: Key,
): ReadonlyMap<string, Action> {
  if (actions.length === 0) return before
  const after = new Map(before)
  for (const action of actions) {
    if (action.removed) after.delete(action[key])
    else after.set(action[key], action)
  }
  return after
}
