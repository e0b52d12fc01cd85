import type { Batch } from '@firnlake/data/arrow/column'
import { keepRows, project, rowsWhere } from '@firnlake/data/arrow/kernels'
import { type RowSource, unpairedRows } from '@firnlake/data/compute/cancel-pairs'
import { matchingRows } from '@firnlake/data/read/filter'
import { DataFileReader, type ReadRequest } from '@firnlake/data/read/read-data-file'
import { ALWAYS, referencedIds } from '@firnlake/model/expression/predicate'
import { columnsById, pruneFields } from '@firnlake/model/schema/columns'
import type { SnapshotDiff } from '@firnlake/planner/history/snapshot-diff'
import type { FileTask } from '@firnlake/planner/scan/plan-scan'

// Decoded rows take several times the bytes of their files, so this many bytes of files are compared at once.
const FILE_BYTES_PER_PASS = 32 * 1024 * 1024

/** Rows that one snapshot inserted or deleted. */
export interface ChangedBatch {
  readonly type: 'insert' | 'delete'
  readonly batch: Batch
}

/** The rows that differ between a snapshot and its parent, deleted ones first. An update is one of each. */
export async function* changedRows(
  { removed, added, altered }: SnapshotDiff,
  request: ReadRequest,
): AsyncGenerator<ChangedBatch> {
  // A reader pools the equality deletes that it has met, so each of the two snapshots has its own.
  const keysOnly = (): DataFileReader => new DataFileReader({ ...request, output: [], predicate: ALWAYS })
  const [ofParent, ofSnapshot] = [keysOnly(), keysOnly()]
  const liveRows = async (reader: DataFileReader, task: FileTask): Promise<Uint8Array> => {
    const mask = new Uint8Array(task.file.recordCount)
    for await (const { live, position } of reader.readInPlace(task)) mask.set(live, position)
    return mask
  }
  const lost: Part[] = removed.map((task) => ({ task }))
  const gained: Part[] = added.map((task) => ({ task }))
  for (const { before, after } of altered) {
    const [was, is] = [await liveRows(ofParent, before), await liveRows(ofSnapshot, after)]
    const only = (one: Uint8Array, other: Uint8Array): Int32Array =>
      rowsWhere(one.length, (row) => one[row]! > other[row]!).slice()
    for (const [side, positions] of [
      [lost, only(was, is)],
      [gained, only(is, was)],
    ] as const) {
      if (positions.length > 0) side.push({ task: after, positions })
    }
  }

  // A rewrite copies most rows unchanged. Telling those from real changes takes every column, not only the selected ones.
  const mustPair = lost.length > 0 && gained.length > 0
  const ids = new Set([
    ...columnsById({ fields: request.output }).keys(),
    ...referencedIds(request.predicate),
  ])
  const fields = mustPair ? request.schema.fields : pruneFields(request.schema.fields, ids)
  const sources = [lost, gained].map((parts): RowSource => {
    const reader = new DataFileReader({ ...request, output: fields })
    return async function* () {
      for (const { task, positions } of parts) {
        if (!positions) yield* reader.read(task)
        else
          for await (const batch of reader.readAt(task, positions))
            yield keepRows(batch, matchingRows(request.predicate, batch))
      }
    }
  })
  const bytes = lost.reduce(
    (sum, { task: { file }, positions }) =>
      sum + file.sizeInBytes * (positions ? positions.length / file.recordCount : 1),
    0,
  )
  const masks = mustPair
    ? await unpairedRows(sources[0]!, sources[1]!, Math.ceil(bytes / FILE_BYTES_PER_PASS) || 1)
    : []

  for (const [side, type] of (['delete', 'insert'] as const).entries()) {
    let index = 0
    for await (const whole of sources[side]!()) {
      const [batch, mask] = [project(whole, fields, request.output), masks[side]?.[index++]]
      yield { type, batch: mask ? keepRows(batch, mask) : batch }
    }
  }
}

/** A file's live rows, or the rows at some of its positions. */
interface Part {
  readonly task: FileTask
  readonly positions?: Int32Array
}
