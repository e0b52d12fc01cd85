import type { JsonObject } from '@firnlake/model/json'
import { countOnly } from '../files/read-stats.js'
import { type Actions, actionsOf, type FileAction, type Remove } from '../protocol/actions.js'
import type { ErasurePlan, Fate } from './erasure-plan.js'
import { DeltaState, logicalFileKey } from './state.js'

// Log files are replaced one at a time, and every version must read right in between. Say that F is to become F', and
// that version 1 adds F and version 2 removes it:
//
//              at first    2 is switched   1 is switched   2 is settled
//   version 1  +F          +F              +F'             +F'
//   version 2  -F          -F -F'          -F -F'          -F'
//
// Removing a file that is not there has no effect. So commits are switched newest first, and settled once all have been.

type FileName = Pick<FileAction, 'path' | 'deletionVector'>

/** The operation of the commit that begins an erasure. */
export const ERASE = 'ERASE'

/** What becomes of a file, if anything. */
export function fateOf({ fates }: ErasurePlan, file: FileName): Fate | undefined {
  const key = logicalFileKey(file)
  return Object.hasOwn(fates, key) ? fates[key] : undefined
}

/** The action that stands for one after the erasure, if any. */
export function successorOf<Action extends FileName>(plan: ErasurePlan, action: Action): Action[] {
  const successor = fateOf(plan, action)?.successor
  if (successor === undefined) return [action]
  // `unknown` has what other engines note of a file, such as its first row id.
  return successor ? [{ ...action, ...NO_DETAILS, ...successor }] : []
}

const NO_DETAILS = { stats: undefined, tags: undefined, deletionVector: undefined, unknown: undefined }

/** Whether a file leaves the log, as opposed to staying with other statistics. */
function leaves(plan: ErasurePlan, file: FileAction): boolean {
  const fate = fateOf(plan, file)
  return fate !== undefined && (!fate.successor || logicalFileKey(fate.successor) !== logicalFileKey(file))
}

/** A commit that adds only successors, and removes both a file and its successor. */
export function switched(plan: ErasurePlan, commit: Actions, info: JsonObject | undefined): Actions {
  const adds = commit.adds.flatMap((add) => successorOf(plan, add))
  const added = new Set(adds.map(logicalFileKey))
  const removes = new Map<string, Remove>()
  const put = (remove: Remove): void => void removes.set(logicalFileKey(remove), remove)
  // A commit may add a live file again, as Spark does to give it statistics. The file must not stay beside its successor.
  for (const { path, deletionVector } of commit.adds.filter((add) => leaves(plan, add)))
    put({ path, deletionVector, dataChange: false })
  /** The successors that the commit both removes and adds, since all that it deleted from them is erased. */
  const unchanged = new Set<string>()
  for (const remove of commit.removes) {
    const [successor] = fateOf(plan, remove) ? successorOf(plan, remove).map(withoutBounds) : [remove]
    // Another engine's restore during the erasure removes the successor itself, and adds the file again.
    const isKept = successor !== undefined && added.has(logicalFileKey(successor))
    // The removals that were put in above have no time.
    if (isKept && remove.deletionTimestamp !== undefined) unchanged.add(logicalFileKey(successor))
    if (successor && !isKept) put(successor)
    if (leaves(plan, remove)) put({ ...withoutBounds(remove), dataChange: remove.dataChange && !isKept })
  }
  return {
    ...commit,
    info: info ?? commit.info,
    adds: adds.map((add) => (unchanged.has(logicalFileKey(add)) ? { ...add, dataChange: false } : add)),
    removes: [...removes.values()],
    changeFiles: commit.changeFiles?.flatMap((file) => successorOf(plan, file)),
  }
}

/** A switched commit, without the files that have left. */
export function settled(plan: ErasurePlan, commit: Actions): Actions {
  const gone = new Set(commit.removes.filter((remove) => leaves(plan, remove)))
  const real = [...gone].filter(({ deletionTimestamp }) => deletionTimestamp !== undefined)
  const removes = (): Remove[] => commit.removes.filter((remove) => !gone.has(remove))
  if (commit.info?.operation === ERASE) {
    // A reader that has cached the version before still has the old files, and learns here that they are gone.
    for (const remove of real) if (!fateOf(plan, remove)!.isTelling) gone.delete(remove)
    return { ...commit, removes: removes() }
  }
  const unchanged = new Set(real.flatMap((remove) => successorOf(plan, remove)).map(logicalFileKey))
  return {
    ...commit,
    adds: commit.adds.filter((add) => !unchanged.has(logicalFileKey(add))),
    removes: removes(),
  }
}

/** A checkpoint's state with the successors. It builds on no other file, so one step does it. */
export function revisedState(plan: ErasurePlan, state: DeltaState): DeltaState {
  const { version, protocol, metadata, txns, domains } = state
  const { live, tombstones } = state.files()
  return DeltaState.first(
    version,
    actionsOf({
      protocol,
      metadata,
      txns: [...txns.values()],
      domains: [...domains.values()],
      adds: [...live.values()].flatMap((add) => successorOf(plan, add)),
      removes: [...tombstones.values()].flatMap((remove) => successorOf(plan, remove)),
    }),
  )
}

function withoutBounds(remove: Remove): Remove {
  return { ...remove, stats: countOnly(remove) }
}
