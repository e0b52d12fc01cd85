import { groupBy, pack } from '@firnlake/model/collections'
import { partitionKey } from '@firnlake/model/files/content-file'
import type { FileTask } from '@firnlake/planner/scan/plan-scan'

/** Files within these shares of the target size are left alone, so that optimizing again changes nothing. */
const TOO_SMALL = 0.75
const TOO_LARGE = 1.8
/** A group is what a conflict makes us write again, and a round is what one commit covers. */
const GROUP_BYTES = 1024 ** 3
const ROUND_BYTES = 4 * 1024 ** 3

/** What decides which files are rewritten together. */
export interface GroupingRules {
  readonly targetBytes: number
  readonly minInputFiles: number
  /** Whether every file is to be rewritten, and a whole partition at a time, as a sort needs. */
  readonly reorders: boolean
  /** The spec that new files get. Files of any other are rewritten together, since their partitions will not last. */
  readonly specId: number
}

/** The bytes of some files. */
export function bytesOf(tasks: readonly FileTask[]): number {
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
  const { reorders, targetBytes, specId } = rules
  const chosen = tasks.filter(
    (task) => reorders || task.file.sizeInBytes < targetBytes * TOO_SMALL || needsRewriting(task, rules),
  )
  const groups = [...groupBy(chosen, ({ file }) => file.specId === specId && partitionKey(file)).values()]
    .flatMap((partition) =>
      reorders
        ? [partition]
        : pack(partition, ({ file }) => file.sizeInBytes, Math.max(GROUP_BYTES, 4 * targetBytes)),
    )
    .filter((group) => isWorthRewriting(group, rules))
  return groups.length > 0 ? pack(groups, bytesOf, ROUND_BYTES) : [[]]
}
