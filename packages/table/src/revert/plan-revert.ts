import { type Batch, byteSize, makeBatch } from '@firnlake/data/arrow/column'
import { concat } from '@firnlake/data/arrow/kernels'
import { coveringPredicate } from '@firnlake/data/compute/join-keys'
import { ALWAYS, combine, NEVER, type Predicate } from '@firnlake/model/expression/predicate'
import type { Column } from '@firnlake/model/schema/columns'
import { type Field, isFloating, isPrimitive } from '@firnlake/model/schema/types'
import { diffTasks } from '@firnlake/planner/history/snapshot-diff'
import type { TableAdapter, TableVersion } from '../adapter/table-adapter.js'
import { type Comparison, keyFields } from '../diff/differences.js'
import { fileDelta, fileDeltas } from '../diff/file-deltas.js'
import { netDelta, rowDelta } from '../diff/row-delta.js'
import { type FileRows, RowReader } from '../diff/row-reader.js'
import { among, type Conflicts, findConflicts } from './conflicts.js'
import type { Commit } from './find-commit.js'

/** Beyond this many bytes of values, working out what to prune by costs more than it is likely to save. */
const MAX_COVERED_BYTES = 4 * 1024 * 1024

/** What undoing a commit comes to. */
export interface RevertPlan {
  /** It loses the rows that the commit put in, and gains those that it took out. */
  readonly inverse: Comparison
  /** What later commits did to those rows. */
  readonly conflicts: Comparison & Conflicts
  /** Holds for every row that would be a conflict if another commit added it now. */
  readonly covers: Predicate
  /** Finds the rows to take out in the head's files. Only for a plan without conflicts. */
  locate(): Promise<FileRows[]>
}

/** Compares a commit with all that has come since. Rows are known by their values, so it makes no difference where compaction has moved them. */
export async function planRevert(
  table: TableAdapter,
  { before, after, later }: Commit,
  head: TableVersion,
  keys: readonly Column[],
  signal: AbortSignal | undefined,
): Promise<RevertPlan> {
  const { fields } = head.schema
  const all = new RowReader(head, ALWAYS, signal)
  const view = { reader: all, shown: fields, compared: fields, keys }
  const own = await netDelta(await rowDelta(await fileDeltas(table, before, after, all), signal), all, fields)

  // A row in a file that nobody has touched since is as the commit left it, and need not be read to know that.
  const { tasks } = await head.plan(ALWAYS, signal)
  const inHead = new Map(tasks.map((task) => [task.file.path, task]))
  const [intact, moved]: [FileRows[], FileRows[]] = [[], []]
  for (const rows of own.gained) {
    const task = inHead.get(rows.task.file.path)
    if (task && diffTasks([rows.task], [task]).altered.length === 0)
      intact.push({ ...rows, version: head, task })
    else moved.push(rows)
  }

  const identity = keys.length > 0 ? keyFields(view) : undefined
  const covers = await coverOf([...moved, ...own.lost], all, identity ?? fields)
  const near = new RowReader(head, covers, signal)
  const since = await netDelta(
    await rowDelta(await fileDeltas(table, after, head, near), signal),
    near,
    fields,
  )
  const conflicts = await findConflicts({ lost: own.lost, gained: moved }, since, later, near, identity)
  return {
    inverse: { ...view, lost: own.gained, gained: own.lost },
    conflicts: { ...view, ...conflicts },
    covers,
    async locate() {
      if (moved.length === 0) return intact
      const { added, altered } = await fileDelta(table, after, head, near)
      const newer = [...added, ...altered.map((each) => each.after)].map((task) => ({ version: head, task }))
      return [...intact, ...(await among(moved, newer, near, fields))]
    },
  }
}

/** A predicate that holds for every row that agrees with one of these in the fields, and for few others. */
async function coverOf(
  rows: readonly FileRows[],
  reader: RowReader,
  among: readonly Field[],
): Promise<Predicate> {
  if (rows.length === 0) return NEVER
  const fields = among.filter(({ type }) => isPrimitive(type) && !isFloating(type) && type.kind !== 'unknown')
  const held: Batch[] = []
  let bytes = 0
  for await (const batch of reader.read(rows, fields)) {
    bytes += byteSize(batch)
    if (bytes > MAX_COVERED_BYTES) return ALWAYS
    held.push(batch)
  }
  if (held.length === 0) return NEVER
  const { length, children } = concat(held)
  const tests = fields.map((field, index) =>
    combine('or', [
      coveringPredicate(makeBatch([field], length, [children[index]!])),
      children[index]!.nullCount > 0 ? { kind: 'isNull', field } : NEVER,
    ]),
  )
  return combine('and', tests)
}
