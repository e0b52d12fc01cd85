import { groupBy, pack } from '@firnlake/model/collections'
import { onlyDataFile, partitionKey } from '@firnlake/model/files/content-file'
import type { FileTask } from '../scan/plan-scan.js'

/** A file between these multiples of the target size is left alone, so that a second optimize changes nothing. */
const TOO_SMALL = 0.75
const TOO_LARGE = 1.8
/** Files are rewritten in groups, and a conflict reruns only the groups that it touched. A round is one commit. */
const GROUP_BYTES = 1024 ** 3
const ROUND_BYTES = 4 * 1024 ** 3

/** A writer merges files once they come to this many times the largest of them. From 500 rows to 50 million, a row is rewritten six times. */
const TIER_GROWTH = 10
/** Rewriting a file this small costs less than leaving it does. */
const TRIFLING_BYTES = 1024 ** 2
/** A writer folds deletes in once they take this share of a file's rows, or are so many that each commit pays to add to them. */
const MAX_DELETED = { share: 0.1, rows: 100_000, sharedFiles: 10 } as const

/** What decides which files are rewritten together. */
export interface GroupingRules {
  readonly targetBytes: number
  readonly minInputFiles: number
  /** Whether every file is to be rewritten, and a whole partition at a time, as a sort needs. */
  readonly reorders: boolean
  /** The spec of new files. Files of older specs form one group, since their rows are partitioned anew. */
  readonly specId: number
}

/** Picks the files that may be rewritten. `planRounds` then groups them. */
export type FileChoice = (tasks: readonly FileTask[], rules: GroupingRules) => readonly FileTask[]

/**
 * Every file, except one that outweighs all the smaller ones of its partition together. Otherwise five new rows would
 * have 300 MiB rewritten, and the old copy kept for the whole retention period.
 */
export const settling: FileChoice = (tasks, rules) =>
  partitionsOf(tasks, rules).flatMap((partition) => {
    const small = partition.filter((task) => isSmall(task, rules))
    const merged = smallestTier(small, ({ file }) => file.sizeInBytes, 2)
    return partition.filter(
      (task) => merged.has(task) || task.file.sizeInBytes <= TRIFLING_BYTES || needsRewriting(task, rules),
    )
  })

/** The files of each partition's lowest tiers, once those have filled, and the files that have lost many rows. */
export const tiered: FileChoice = (tasks, rules) =>
  partitionsOf(tasks, rules).flatMap((partition) => {
    // By rows, since a file of ten rows is nearly all footer, and merging a hundred of those hardly makes it larger.
    const small = partition.filter((task) => isSmall(task, rules))
    const merged = smallestTier(small, ({ file }) => file.recordCount, TIER_GROWTH)
    return partition.filter((task) => merged.has(task) || hasManyDeletes(task))
  })

/** As many of the smallest files as can be merged into one that is `growth` times the largest of them. */
function smallestTier(
  tasks: readonly FileTask[],
  sizeOf: (task: FileTask) => number,
  growth: number,
): Set<FileTask> {
  const ascending = tasks.toSorted((a, b) => sizeOf(a) - sizeOf(b))
  let [count, total] = [0, 0]
  for (const [index, task] of ascending.entries()) {
    total += sizeOf(task)
    if (total >= growth * sizeOf(task)) count = index + 1
  }
  return new Set(ascending.slice(0, count))
}

function hasManyDeletes({ file, deletes }: FileTask): boolean {
  // How many of this file's rows a delete file takes is known only if it is for this file alone.
  const own = deletes.filter((entry) => onlyDataFile(entry.file) !== undefined)
  const deletedRows = own.reduce((sum, entry) => sum + entry.file.recordCount, 0)
  return (
    deletedRows > Math.min(MAX_DELETED.share * file.recordCount, MAX_DELETED.rows) ||
    deletes.length > MAX_DELETED.sharedFiles
  )
}

function isSmall({ file }: FileTask, { targetBytes }: GroupingRules): boolean {
  return file.sizeInBytes < targetBytes * TOO_SMALL
}

/** The files by partition, in their order. */
export function partitionsOf(tasks: readonly FileTask[], { specId }: GroupingRules): FileTask[][] {
  return [...groupBy(tasks, ({ file }) => file.specId === specId && partitionKey(file)).values()]
}

/** The bytes of some files. */
export function bytesOf(tasks: readonly Pick<FileTask, 'file'>[]): number {
  return tasks.reduce((sum, { file }) => sum + file.sizeInBytes, 0)
}

/** Whether rewriting files of one partition together would gain anything. */
export function isWorthRewriting(group: readonly FileTask[], rules: GroupingRules): boolean {
  if (rules.reorders) return group.length > 0
  const fillsFile = group.length > 1 && bytesOf(group) >= rules.targetBytes
  return (
    fillsFile ||
    group.length >= Math.max(2, rules.minInputFiles) ||
    group.some((task) => needsRewriting(task, rules))
  )
}

function needsRewriting({ file, deletes }: FileTask, { targetBytes }: GroupingRules): boolean {
  return (
    deletes.length > 0 ||
    (file.sizeInBytes > targetBytes * TOO_LARGE &&
      (file.splitOffsets?.length ?? 2) > 1 &&
      file.recordCount > 1)
  )
}

/** The groups to rewrite, oldest files first, gathered into rounds. There is always at least one round. */
export function planRounds(tasks: readonly FileTask[], rules: GroupingRules): FileTask[][][] {
  const { reorders, targetBytes } = rules
  const chosen = tasks.filter((task) => reorders || isSmall(task, rules) || needsRewriting(task, rules))
  const groups = partitionsOf(chosen, rules)
    .flatMap((partition) =>
      reorders
        ? [partition]
        : pack(partition, ({ file }) => file.sizeInBytes, Math.max(GROUP_BYTES, 4 * targetBytes)),
    )
    .filter((group) => isWorthRewriting(group, rules))
  return groups.length > 0 ? pack(groups, bytesOf, ROUND_BYTES) : [[]]
}
