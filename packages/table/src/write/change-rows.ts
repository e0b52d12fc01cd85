import type { Batch } from '@firnlake/data/arrow/column'
import { writeDataFiles } from '@firnlake/data/write/table-writer'
import { type Dependency, mightHoldMatch } from '@firnlake/planner/conflicts/detect-conflicts'
import type { FileTask } from '@firnlake/planner/scan/plan-scan'
import type { FileChanges, RowCounts, WritableVersion } from '../adapter/table-adapter.js'
import type { ScanProgress } from '../scan/scan-options.js'
import type { RowProgram } from './clauses.js'
import { FileEditor } from './file-editor.js'
import { type ProbedFile, Prober } from './probe.js'
import { RowEditor } from './row-editor.js'

interface ChangeRequest {
  readonly onProgress?: (progress: ScanProgress) => void
  /** Drops tasks, or sets their `allRowsMatch`, for a caller that knows more than the predicate says. */
  readonly narrow?: (tasks: readonly FileTask[]) => readonly FileTask[]
}

/** Applies a delete, update or merge to a version, one data file at a time, and writes the resulting files. */
export async function changeRows(
  program: RowProgram,
  version: WritableVersion,
  { onProgress, narrow = (tasks) => tasks }: ChangeRequest,
): Promise<FileChanges & { readonly counts: RowCounts; readonly dependency: Dependency }> {
  const { source, whenMatched = [], whenNotMatchedBySource: [first] = [] } = program
  const prober = new Prober(program, version)
  const editor = new RowEditor(program, version)
  const deletes = version.deleteWriter()
  const files = new FileEditor(editor, version, deletes)
  const tasks = narrow((await version.plan(prober.predicate, version.target.signal)).tasks)
  const deletesOnly = !source && !first?.assignments

  let filesRead = 0
  const advance = (): void => {
    const { insertedRows, updatedRows, deletedRows } = files.counts
    onProgress?.({
      rows: insertedRows + updatedRows + deletedRows,
      filesRead: ++filesRead,
      filesTotal: tasks.length,
    })
  }

  async function* newRows(): AsyncGenerator<Batch> {
    // A join's hits are about as few as the source's rows. Finding them all first shows bad input before any write.
    const joinsFirst = source !== undefined && first === undefined
    const probed = new Map<FileTask, ProbedFile>()
    const inserts = function* (): Generator<Batch> {
      if (whenMatched.length > 0 && !program.allowsRepeatedKeys) source?.requireUniqueKeys(prober.matched)
      for (const batch of editor.inserts(prober.matched)) {
        files.counts.insertedRows += batch.length
        yield batch
      }
    }
    if (joinsFirst) {
      for (const task of tasks) probed.set(task, await prober.probe(task))
      yield* inserts()
    }
    for (const task of tasks) {
      const liveRows = deletesOnly ? await files.countIfAllMatch(task) : undefined
      if (liveRows === undefined) yield* files.apply(probed.get(task) ?? (await prober.probe(task)))
      else if (liveRows > 0) files.drop(task, liveRows)
      advance()
    }
    if (!joinsFirst) yield* inserts()
  }

  const written = await writeDataFiles(newRows(), version.target)
  const added = [...files.rewritten, ...written, ...((await deletes?.finish()) ?? [])]
  const { isSerializable } = version
  return {
    added,
    removed: files.removed,
    counts: files.counts,
    dependency: {
      // What a merge does with a source row depends also on the rows that it left alone.
      files: source && isSerializable ? tasks : files.touched,
      // Two concurrent deletes of one row leave the right rows, but both count it, which is not serializable.
      toleratesDeletes:
        !isSerializable &&
        deletesOnly &&
        files.removed.length === 0 &&
        added.every(({ format }) => format !== 'puffin'),
      isRelevant: isSerializable ? mightHoldMatch(prober.predicate) : undefined,
    },
  }
}
