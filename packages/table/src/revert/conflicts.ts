import type { Field } from '@firnlake/model/schema/types'
import type { CommitRange, RangeCommit } from '../adapter/table-adapter.js'
import { commitDelta, netDelta, pairPlaces, type RowDelta } from '../diff/row-delta.js'
import type { FileRows, RowReader } from '../diff/row-reader.js'

/** What later commits did to the rows that a commit gained and lost, and which commits those were. */
export interface Conflicts extends RowDelta {
  readonly commits: readonly RangeCommit[]
}

/** Those of `theirs` that each agree with one of `ours` in some fields. */
export async function among(
  ours: readonly FileRows[],
  theirs: readonly FileRows[],
  reader: RowReader,
  fields: readonly Field[],
): Promise<readonly FileRows[]> {
  if (ours.length === 0 || theirs.length === 0) return []
  return (await pairPlaces({ lost: ours, gained: theirs }, reader, fields, 'paired')).gained
}

/**
 * Holds a commit's own delta against the net delta since. So a later commit stops being a conflict once it is reverted.
 *
 * @param keys The fields that identify a row, if it has any.
 */
export async function findConflicts(
  own: RowDelta,
  since: RowDelta,
  later: CommitRange,
  reader: RowReader,
  keys: readonly Field[] | undefined,
): Promise<Conflicts> {
  const { fields } = reader.columns.schema
  const lost = await among(own.gained, since.lost, reader, fields)
  // With a key, this also finds what each of those rows has become.
  const gained = await among([...own.lost, ...(keys ? lost : [])], since.gained, reader, keys ?? fields)
  if (lost.length + gained.length === 0) return findRedone(own, later, reader)
  const commits: RangeCommit[] = []
  for (const commit of later.commits) {
    if (commit.keepsRows || (gained.length === 0 && commit.operation === 'append')) continue
    const delta = await commitDelta(commit, later.end, reader)
    const found = [
      await among(lost, delta.lost, reader, fields),
      await among(gained, delta.gained, reader, fields),
    ]
    if (found.flat().length > 0) commits.push(commit)
  }
  return { lost, gained, commits }
}

/**
 * Rows that are as the commit left them only because a later write made them so again, as when a job was reverted
 * and then run once more. They are that write's, although no net delta shows it.
 */
async function findRedone(own: RowDelta, later: CommitRange, reader: RowReader): Promise<Conflicts> {
  const { fields } = reader.columns.schema
  let [gone, back]: [FileRows[], FileRows[]] = [[], []]
  for (const commit of later.commits) {
    const mayUndo = commit.isUndo || (own.gained.length > 0 && commit.operation !== 'append')
    if (commit.keepsRows || (!mayUndo && gone.length + back.length === 0)) continue
    const delta = await commitDelta(commit, later.end, reader)
    if (!commit.isUndo) {
      const [lost, gained] = [
        await among(back, delta.lost, reader, fields),
        await among(gone, delta.gained, reader, fields),
      ]
      if (lost.length + gained.length > 0) return { lost, gained, commits: [commit] }
    }
    const without = async (
      rows: readonly FileRows[],
      others: readonly FileRows[],
    ): Promise<readonly FileRows[]> => (await netDelta({ lost: rows, gained: others }, reader, fields)).lost
    gone = [...(await without(gone, delta.gained)), ...(await among(own.gained, delta.lost, reader, fields))]
    if (commit.isUndo)
      back = [...(await without(back, delta.lost)), ...(await among(own.lost, delta.gained, reader, fields))]
  }
  return { lost: [], gained: [], commits: [] }
}
