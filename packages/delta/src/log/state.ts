import { filePathKey } from '../files/paths.js'
import type {
  Actions,
  Add,
  Domain,
  FileAction,
  Metadata,
  Protocol,
  Remove,
  Txn,
} from '../protocol/actions.js'

/** A longer chain is folded into the maps, so that a writer that never scans does not hold every commit. */
const MAX_UNFOLDED_COMMITS = 1000

/** Takes an application's version away. The protocol cannot remove a `txn` action, and Spark answers -1 for none. */
export const NO_TXN_VERSION = -1n

/** A version's data files. */
export interface FileSet {
  /** By `filePathKey`, oldest first. */
  readonly live: ReadonlyMap<string, Add>
  /** By `logicalFileKey`. */
  readonly tombstones: ReadonlyMap<string, Remove>
}

type FileChanges = Pick<Actions, 'adds' | 'removes'>

/** The commits since the files were last worked out, newest first. */
interface Unfolded extends FileChanges {
  readonly earlier: Unfolded | undefined
  readonly count: number
}

/** The same data file under another deletion vector holds other rows, and so counts as another file. */
function logicalFileKey({ path, deletionVector: vector }: FileAction): string {
  const key = filePathKey(path)
  return vector ? `${key}\n${vector.storageType}${vector.pathOrInlineDv}@${vector.offset ?? ''}` : key
}

/** A table at one version: the log up to there, reconciled. It never changes. */
export class DeltaState {
  readonly version: number
  readonly protocol: Protocol
  readonly metadata: Metadata
  readonly txns: ReadonlyMap<string, Txn>
  readonly domains: ReadonlyMap<string, Domain>
  #folded: FileSet
  #unfolded: Unfolded | undefined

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
    this.txns = updated(before?.txns, actions.txns, ({ appId }) => appId)
    this.domains = updated(
      before?.domains,
      actions.domains,
      ({ domain }) => domain,
      ({ removed }) => removed,
    )
    this.#folded = before ? before.#folded : { live: new Map(), tombstones: new Map() }
    const earlier = before ? before.#unfolded : undefined
    this.#unfolded =
      adds.length + removes.length > 0
        ? { adds, removes, earlier, count: (earlier?.count ?? 0) + 1 }
        : earlier
    if ((this.#unfolded?.count ?? 0) > MAX_UNFOLDED_COMMITS) this.files()
  }

  /** The state after one more commit. The cost does not grow with the table's files. */
  apply(actions: Actions, version: number = this.version + 1): DeltaState {
    return new DeltaState(version, this, actions)
  }

  files(): FileSet {
    if (!this.#unfolded) return this.#folded
    const commits: FileChanges[] = []
    for (let each: Unfolded | undefined = this.#unfolded; each; each = each.earlier) commits.push(each)
    const [live, tombstones] = [new Map(this.#folded.live), new Map(this.#folded.tombstones)]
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
    this.#folded = { live, tombstones }
    this.#unfolded = undefined
    return this.#folded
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

function updated<Item>(
  before: ReadonlyMap<string, Item> = new Map(),
  items: readonly Item[],
  keyOf: (item: Item) => string,
  isRemoval: (item: Item) => boolean = () => false,
): ReadonlyMap<string, Item> {
  if (items.length === 0) return before
  const after = new Map(before)
  for (const item of items) {
    if (isRemoval(item)) after.delete(keyOf(item))
    else after.set(keyOf(item), item)
  }
  return after
}
