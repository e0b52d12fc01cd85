import { MAX_Z_COLUMNS } from '@firnlake/data/compute/z-order'
import { checkOptions, checkTextList } from '@firnlake/model/arguments/checks'
import { MAINTENANCE_OPTIONS, type MaintenanceOptions, ticker } from '@firnlake/model/arguments/progress'
import { groupBy } from '@firnlake/model/collections'
import { invalidArgument, show } from '@firnlake/model/errors'
import { bindFilter } from '@firnlake/model/expression/bind'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import type { Filter } from '@firnlake/model/expression/sql-template'
import { type ContentFile, fileKey } from '@firnlake/model/files/content-file'
import { parseSortField } from '@firnlake/model/partition/sort-terms'
import { settings } from '@firnlake/model/properties/table-properties'
import { requireColumn } from '@firnlake/model/schema/columns'
import { isPrimitive } from '@firnlake/model/schema/types'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import {
  bytesOf,
  type FileChoice,
  type GroupingRules,
  isWorthRewriting,
  planRounds,
} from '@firnlake/planner/compaction/bin-packing'
import { mightHoldMatch } from '@firnlake/planner/conflicts/detect-conflicts'
import { distinctDeletes } from '@firnlake/planner/scan/delete-file-index'
import type { FileTask, ScanPlan } from '@firnlake/planner/scan/plan-scan'
import { type CommitNote, checkNote, NOTE_OPTIONS, noteOf } from '../adapter/commit-note.js'
import type { FileChanges, TableAdapter, WritableVersion, WriteResult } from '../adapter/table-adapter.js'
import { type RowOrder, rewriteGroup } from './rewrite-group.js'

/** How to optimize. */
export interface OptimizeOptions extends MaintenanceOptions, CommitNote {
  /** Rewrites only files that might hold a matching row. No row is ever left out. */
  readonly where?: Filter
  /** Default: the table's `write.target-file-size-bytes`, which is 512 MiB unless set. */
  readonly targetFileBytes?: number
  /** A partition with fewer small files than this is left alone. Default 2. */
  readonly minInputFiles?: number
  /** Rewrites every file in this order, as in `['country', 'ts desc']`. */
  readonly sortBy?: readonly string[]
  /** Rewrites every file so that a filter on any of these columns can skip most of them. */
  readonly zOrderBy?: readonly string[]
  readonly branch?: string
}

/** What optimizing came to. It may take several commits; `snapshotId`, `version` and `summary` are of the last. */
export interface OptimizeResult extends WriteResult {
  readonly removedFiles: number
  readonly removedBytes: number
  readonly addedFiles: number
  readonly addedBytes: number
  readonly removedDeleteFiles: number
}

/** A group that has been rewritten, kept so that a conflict costs only the groups that it touched. */
interface Rewritten {
  readonly files: StagedFiles
  readonly added: readonly ContentFile[]
}

/** Rewrites data files into fewer or better ordered ones, with their deletes folded in. No row changes. */
export async function optimizeFiles(
  table: TableAdapter,
  options: OptimizeOptions,
  choose: FileChoice = (tasks) => tasks,
): Promise<OptimizeResult> {
  checkOptions('optimize', options, [
    'where',
    'targetFileBytes',
    'minInputFiles',
    'sortBy',
    'zOrderBy',
    'branch',
    ...NOTE_OPTIONS,
    ...MAINTENANCE_OPTIONS,
  ])
  checkNote(options)
  const { branch, signal } = options
  const call = { name: 'optimize', where: options.where, columns: options.zOrderBy } as const
  const tally = { removedFiles: 0, removedBytes: 0, addedFiles: 0, addedBytes: 0, removedDeleteFiles: 0 }
  let rounds: FileTask[][][] | undefined
  let onFile: (() => void) | undefined
  let last: WriteResult | undefined

  for (let round = 0; round < (rounds?.length ?? 1); round++) {
    const rewritten = new Map<string, Rewritten>()
    let changes: FileChanges = { added: [] }
    const run = async (version: WritableVersion): Promise<FileChanges> => {
      const { order, rules, isWanted } = readOptions(options, version)
      const plan = await version.plan(ALWAYS, signal)
      rounds ??= planRounds(choose(plan.tasks.filter(isWanted), rules), rules)
      onFile ??= ticker(options, 'rewriting', rounds.flat(2).length)

      // Other commits may have removed files of a group, or deleted rows from them, since it was planned.
      const live = groupBy(plan.tasks, ({ file }) => file.path)
      // A file that is listed twice is removed as one, so both entries go to the first group that has it.
      const take = ({ file: { path } }: FileTask): FileTask[] => live.get(path)?.splice(0) ?? []
      const groups = rounds[round]!.map((group) => group.flatMap(take)).filter((group) =>
        isWorthRewriting(group, rules),
      )
      const added: (readonly ContentFile[])[] = []
      for (const group of groups) {
        const key = JSON.stringify([version.fence, inputsOf(group)])
        // A run that lost a file to an erasure has deleted what it wrote.
        if (rewritten.get(key)?.files.wasDiscarded) rewritten.delete(key)
        const files = version.target.files.include(rewritten.get(key)?.files)
        const properties = {
          ...version.target.properties,
          'write.target-file-size-bytes': String(rules.targetBytes),
        }
        const written =
          rewritten.get(key)?.added ??
          (await rewriteGroup(group, version, { ...version.target, files, properties }, order, onFile))
        rewritten.set(key, { files, added: written })
        added.push(written)
      }
      // Forget the groups that this run did not reuse, since their files are about to be deleted.
      for (const [key, each] of rewritten) if (!added.includes(each.added)) rewritten.delete(key)
      changes = replacement(plan, groups.flat(), added.flat(), table.operations.transaction !== undefined)
      return changes
    }

    const result = await table.write({ call, canRunAgain: true, run }, { branch, signal, ...noteOf(options) })
    if (result.committed || !last?.committed) last = result
    if (!result.committed) continue
    const { added, removed = [] } = changes
    const dataFiles = removed.filter(({ file }) => file.content === 'data')
    tally.removedFiles += dataFiles.length
    tally.removedBytes += bytesOf(dataFiles)
    tally.addedFiles += added.length
    tally.addedBytes += added.reduce((sum, file) => sum + file.sizeInBytes, 0)
    tally.removedDeleteFiles += removed.length - dataFiles.length
  }
  return { ...last!, ...tally }
}

/** The files that decide a group's rows. A delete file is listed once, and not for each data file it applies to. */
function inputsOf(group: readonly FileTask[]): unknown[] {
  return [...group, ...distinctDeletes(group)].map(({ file, sequenceNumber }) => [
    fileKey(file),
    sequenceNumber,
    String(file.firstRowId),
    file.referencedDataFile,
  ])
}

function readOptions(
  options: OptimizeOptions,
  { schema, target }: WritableVersion,
): { order: RowOrder; rules: GroupingRules; isWanted(task: FileTask): boolean } {
  const {
    where,
    sortBy,
    zOrderBy,
    minInputFiles = 2,
    targetFileBytes = settings.targetFileBytes(target.properties),
  } = options
  checkTextList('sortBy', sortBy, "['ts desc']")
  checkTextList('zOrderBy', zOrderBy, "['user_id', 'ts']")
  if (
    (sortBy && zOrderBy) ||
    sortBy?.length === 0 ||
    zOrderBy?.length === 0 ||
    (zOrderBy?.length ?? 0) > MAX_Z_COLUMNS
  ) {
    throw invalidArgument(
      `Give sortBy with at least one key, or zOrderBy with 1 to ${MAX_Z_COLUMNS} columns, or neither.`,
    )
  }
  const order = {
    sortOrder: sortBy && { orderId: -1, fields: sortBy.map((key) => parseSortField(key, schema)) },
    zColumns: zOrderBy?.map((name) => {
      const { field, repeated } = requireColumn(schema, name)
      if (repeated || !isPrimitive(field.type))
        throw invalidArgument(
          `Cannot Z-order by ${show(name)}, which has no single value. Choose other columns.`,
        )
      return field
    }),
  }
  const mightMatch = mightHoldMatch(bindFilter(where, schema))
  return {
    order,
    rules: {
      targetBytes: targetFileBytes,
      minInputFiles,
      reorders: Boolean(sortBy ?? zOrderBy),
      specId: target.partitioning.spec.specId,
    },
    isWanted: ({ file, partitioning }) => mightMatch(file, partitioning),
  }
}

/** The changes that replace `inputs` by `added`. A delete file goes too, if it applies to no file that stays. */
function replacement(
  { tasks, deleteFiles }: ScanPlan,
  inputs: readonly FileTask[],
  added: readonly ContentFile[],
  inTransaction: boolean,
): FileChanges {
  const gone = new Set(inputs)
  const needed = distinctDeletes(tasks.filter((task) => !gone.has(task)))
  // A concurrent equality delete applies to the new files as it did to the old, unless the new are partitioned another
  // way, or a transaction has yet to give them their sequence number: https://iceberg.apache.org/spec/#scan-planning
  const specIds = new Set([...inputs.map(({ file }) => file), ...added].map(({ specId }) => specId))
  const toleratesEqualityDeletes = specIds.size <= 1 && !inTransaction
  // In those cases, a delete that would apply only to the new files is a conflict too.
  const outputs = toleratesEqualityDeletes ? [] : added.map((file) => ({ ...inputs[0]!, file }))
  return {
    added,
    removed: [...inputs, ...deleteFiles.filter((entry) => !needed.has(entry))],
    keepsRows: true,
    dependency: { files: [...inputs, ...outputs], toleratesEqualityDeletes },
  }
}
