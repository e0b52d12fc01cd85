import { filePathKey } from '../files/paths.js'
import type {
  Actions,
  Add,
  DomainMetadata,
  FileAction,
  FileActions,
  Metadata,
  Protocol,
  Remove,
  Txn,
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

/** A map of files, to which later commits are applied only when it is needed, since that takes a copy. */
class LazyFiles<File> {
  readonly #reconcile: (files: Map<string, File>, commit: FileActions) => void
  #files: Map<string, File>
  #pending: Pending | undefined

  constructor(
    reconcile: (files: Map<string, File>, commit: FileActions) => void,
    files = new Map<string, File>(),
  ) {
    this.#reconcile = reconcile
    this.#files = files
  }

  after({ adds, removes }: FileActions): LazyFiles<File> {
    if (adds.length + removes.length === 0) return this
    const next = new LazyFiles(this.#reconcile, this.#files)
    next.#pending = { adds, removes, earlier: this.#pending, count: (this.#pending?.count ?? 0) + 1 }
    if (next.#pending.count > MAX_PENDING_COMMITS) next.get()
    return next
  }

  get(): Map<string, File> {
    if (!this.#pending) return this.#files
    const commits: FileActions[] = []
    for (let each: Pending | undefined = this.#pending; each; each = each.earlier) commits.push(each)
    this.#files = new Map(this.#files)
    this.#pending = undefined
    for (const commit of commits.reverse()) this.#reconcile(this.#files, commit)
    return this.#files
  }
}

function reconcileLive(live: Map<string, Add>, { adds, removes }: FileActions): void {
  for (const remove of removes) {
    const added = live.get(filePathKey(remove.path))
    if (added && logicalFileKey(added) === logicalFileKey(remove)) live.delete(filePathKey(remove.path))
  }
  for (const add of adds) live.set(filePathKey(add.path), add)
}

function reconcileTombstones(tombstones: Map<string, Remove>, { adds, removes }: FileActions): void {
  for (const remove of removes) tombstones.set(logicalFileKey(remove), remove)
  if (tombstones.size > 0) for (const add of adds) tombstones.delete(logicalFileKey(add))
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
  readonly #live: LazyFiles<Add>
  /** Apart from the live files, since under a writer they far outnumber those, and few calls need them. */
  readonly #tombstones: LazyFiles<Remove>

  /** The state that a checkpoint, or a table's first commit, gives. It throws if they define no table. */
  static first(version: number, actions: Actions): DeltaState {
    return new DeltaState(version, undefined, actions)
  }

  private constructor(version: number, before: DeltaState | undefined, actions: Actions) {
    const { protocol = before?.protocol, metadata = before?.metadata } = actions
    if (!protocol || !metadata) throw new Error(`it has no ${protocol ? 'metaData' : 'protocol'} action`)
    this.version = version
    this.protocol = protocol
    this.metadata = metadata
    this.txns = latestByKey(before?.txns, actions.txns, 'appId')
    this.domains = latestByKey(before?.domains, actions.domains, 'domain')
    this.#live = (before ? before.#live : new LazyFiles(reconcileLive)).after(actions)
    this.#tombstones = (before ? before.#tombstones : new LazyFiles(reconcileTombstones)).after(actions)
  }

  /** The state after one more commit. The cost does not grow with the table's files. */
  apply(actions: Actions, version: number = this.version + 1): DeltaState {
    return new DeltaState(version, this, actions)
  }

  files(): FileSet {
    const [live, tombstones] = [this.#live, this.#tombstones]
    return {
      get live() {
        return live.get()
      },
      get tombstones() {
        return tombstones.get()
      },
    }
  }

  /** Whether a removal is the last that this version knows of its file. */
  hasTombstone(remove: Remove): boolean {
    const own = this.#tombstones.get().get(logicalFileKey(remove))
    return own !== undefined && own.deletionTimestamp === remove.deletionTimestamp
  }

  /** Drops the tombstones of deleted files, here and in the states built on this one from now on. Returns those that it had. */
  forgetTombstones(removes: readonly Remove[]): Remove[] {
    const own = removes.filter((remove) => this.hasTombstone(remove))
    for (const remove of own) this.#tombstones.get().delete(logicalFileKey(remove))
    return own
  }

  /** The last version that an application has committed, unless a restore took them all back. */
  txnVersion(appId: string): bigint | undefined {
    const version = this.txns.get(appId)?.version
    return version === NO_TXN_VERSION ? undefined : version
  }

  /** Whether the file is in the table, with the same rows deleted. */
  has(file: FileAction): boolean {
    const live = this.#live.get().get(filePathKey(file.path))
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
