import { type Batch, makeBatch, makeColumn, sideBySide } from '@firnlake/data/arrow/column'
import { project, rowsWhere, setRows } from '@firnlake/data/arrow/kernels'
import { outOfStep } from '@firnlake/data/compute/pair-in-step'
import type { Selection } from '@firnlake/data/compute/pair-rows'
import { countBefore, joinLists, positionsWithin } from '@firnlake/data/read/positions'
import { DataFileReader } from '@firnlake/data/read/read-data-file'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import type { Field } from '@firnlake/model/schema/types'
import type { SnapshotDiff } from '@firnlake/planner/history/snapshot-diff'
import type { FileTask } from '@firnlake/planner/scan/plan-scan'
import * as arrow from 'apache-arrow'
import type { CommitRange, RangeCommit } from '../adapter/table-adapter.js'
import { bulkEngineOf } from '../write/bulk-engine.js'
import { pairOnDisk } from './pair-on-disk.js'
import type { FileRows, RowReader } from './row-reader.js'

/** The rows that one version has and another lacks, and the reverse, by their places in files. */
export interface RowDelta {
  readonly lost: readonly FileRows[]
  readonly gained: readonly FileRows[]
}

/** The files in which two versions differ. */
export interface FileDelta extends SnapshotDiff {
  readonly before: FileRows['version']
  readonly after: FileRows['version']
}

/** Where a row is: which of the `FileRows` that were read has it, and at what position. */
const PLACE: readonly Field[] = ['source', 'position'].map((name, index) => ({
  id: -1 - index,
  name,
  required: true,
  type: { kind: 'int' },
}))

/** The rows that the files lost and gained. A row that a rewrite carried over is among both. */
export async function rowDelta(
  deltas: readonly FileDelta[],
  signal: AbortSignal | undefined,
): Promise<RowDelta> {
  const [lost, gained]: [FileRows[], FileRows[]] = [[], []]
  for (const { before, after, removed, added, altered } of deltas) {
    for (const task of removed) lost.push({ version: before, task })
    for (const task of added) gained.push({ version: after, task })
    const [ofBefore, ofAfter] = [before, after].map(
      (version) => new DataFileReader({ ...version, output: [], predicate: ALWAYS, signal }),
    )
    for (const tasks of altered) {
      const [was, is] = [await deadRows(ofBefore!, tasks.before), await deadRows(ofAfter!, tasks.after)]
      const [gone, back] = [without(is, was), without(was, is)]
      if (gone.length > 0) lost.push({ version: before, task: tasks.before, positions: gone })
      if (back.length > 0) gained.push({ version: after, task: tasks.after, positions: back })
    }
  }
  return { lost, gained }
}

/** The delta without the rows that it both lost and gained, going by some of their fields. */
export async function netDelta(
  delta: RowDelta,
  reader: RowReader,
  fields: readonly Field[],
): Promise<RowDelta> {
  let rest = delta
  for (const pair of [outOfStep, pairOnDisk])
    if (rest.lost.length > 0 && rest.gained.length > 0)
      rest = await pairPlaces(rest, reader, fields, 'unpaired', pair)
  return rest
}

/** The net delta of one commit of a range that ends at `end`. Telling carried-over rows from real changes takes every column. */
export async function commitDelta(
  commit: RangeCommit,
  end: CommitRange['end'],
  reader: RowReader,
): Promise<RowDelta> {
  const files = { ...(await commit.diff(reader.predicateFor(end), reader.signal)), before: end, after: end }
  return netDelta(await rowDelta([files], reader.signal), reader, reader.columns.schema.fields)
}

/** Pairs lost rows with gained ones that agree in some fields, and keeps either those with a partner or the others. */
export async function pairPlaces(
  { lost, gained }: RowDelta,
  reader: RowReader,
  fields: readonly Field[],
  keep: 'paired' | 'unpaired',
  pair = pairOnDisk,
): Promise<RowDelta> {
  const sides = [new Marks(lost), new Marks(gained)] as const
  const keysOf = (batch: Batch): Batch => project(batch, [...fields, ...PLACE], fields)
  const pairs = pair(
    sides[0].read(reader, fields),
    sides[1].read(reader, fields),
    keysOf,
    spillFolderOf(lost),
  )
  for await (const { left, right } of pairs) {
    if (Boolean(left && right) !== (keep === 'paired')) continue
    if (left) sides[0].mark(left)
    if (right) sides[1].mark(right)
  }
  return { lost: sides[0].marked(), gained: sides[1].marked() }
}

/** Where the catalog of these rows' table has temporary files go. */
export function spillFolderOf([first]: readonly FileRows[]): string | undefined {
  return first && bulkEngineOf(first.version)?.spillFolder
}

/** How many matching rows there are. */
export async function countRows(sources: readonly FileRows[], reader: RowReader): Promise<number> {
  let count = 0
  for await (const { length } of reader.read(sources, [])) count += length
  return count
}

/** Picks rows of files, whatever order they come back in. */
class Marks {
  readonly #sources: readonly FileRows[]
  readonly #masks: (Uint8Array | undefined)[] = []

  constructor(sources: readonly FileRows[]) {
    this.#sources = sources
  }

  /** The rows, each followed by its `PLACE`. */
  async *read(reader: RowReader, fields: readonly Field[]): AsyncGenerator<Batch> {
    for await (const { batch, source, positions } of reader.readPlaced(this.#sources, fields)) {
      const columns = [new Int32Array(batch.length).fill(source), positions].map((values) =>
        makeColumn(new arrow.Int32(), batch.length, { values }),
      )
      yield sideBySide(batch, makeBatch(PLACE, batch.length, columns))
    }
  }

  mark({ batch, rows }: Selection): void {
    const [sources, positions] = batch.children.slice(-PLACE.length).map(({ values }): Int32Array => values)
    for (const row of rows) {
      const source = sources![row]!
      this.#masks[source] ??= new Uint8Array(this.#sources[source]!.task.file.recordCount)
      this.#masks[source][positions![row]!] = 1
    }
  }

  marked(): FileRows[] {
    return this.#masks.flatMap((mask, source) => ({
      ...this.#sources[source]!,
      positions: setRows(mask!).slice(),
    }))
  }
}

/** The positions of a file's deleted rows. Only for deletes by key must the file be read. */
async function deadRows(reader: DataFileReader, task: FileTask): Promise<Int32Array> {
  if (task.deletes.every(({ file }) => file.content === 'position-deletes'))
    return positionsWithin(await reader.deletedPositions(task), 0, task.file.recordCount)
  const lists: Int32Array[] = []
  for await (const { live, position } of reader.readInPlace(task))
    lists.push(rowsWhere(live.length, (row) => live[row] === 0).map((row) => position + row))
  return joinLists(lists)
}

function without(positions: Int32Array, others: Int32Array): Int32Array {
  return positions.filter((position) => others[countBefore(others, position)] !== position)
}
