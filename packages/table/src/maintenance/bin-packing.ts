import { groupBy, pack } from '@firnlake/model/collections'
import { partitionKey } from '@firnlake/model/files/content-file'
import type { FileTask } from '@firnlake/planner/scan/plan-scan'

/** A file between these multiples of the target size is left alone, so that a second optimize changes nothing. */
const TOO_SMALL = 0.75
const TOO_LARGE = 1.8
/** Files are rewritten in groups, and a conflict reruns only the groups that it touched. A round is one commit. */
const GROUP_BYTES = 1024 ** 3
const ROUND_BYTES = 4 * 1024 ** 3

/** What decides which files are rewritten together. */
export interface GroupingRules {
  readonly targetBytes: number
  readonly minInputFiles: number
  /** Whether every file is to be rewritten, and a whole partition at a time, as a sort needs. */
  readonly reorders: boolean
  /** The spec of new files. Files of older specs form one group, since their rows are partitioned anew. */
  readonly specId: number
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
