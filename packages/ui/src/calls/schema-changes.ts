import type { Table } from '@firnlake/firnlake'
import type { Answers, Column } from '../protocol/answers.js'
import type { Timeline } from '../timeline/timelines.js'
import { versionOf } from './call.js'

type Changes = Answers['schemaChanges']

/** The Delta Lake operations that always may change the schema. A plain write can too, but it only adds to it. */
const ALTERING = /COLUMN|SCHEMA|REPLACE|RESTORE/

/** Each change to the columns on the way to the current commit, newest first. It bisects, so a long history costs little. */
export async function schemaChanges(table: Table, timeline: Timeline, signal: AbortSignal): Promise<Changes> {
  const line = [...timeline.commits.values()].filter(({ entry }) => entry.isCurrentAncestor).reverse()
  if (line.length === 0) return []
  const snapshots = table.format === 'iceberg' ? await table.inspect.snapshots() : []
  const schemaIds = new Map(snapshots.map(({ snapshotId, schemaId }) => [String(snapshotId), schemaId]))
  const isSuspect = line.map(
    ({ commit }, index) =>
      ALTERING.test(commit.operation ?? '') ||
      schemaIds.get(commit.id) !== schemaIds.get(line[index - 1]?.commit.id ?? commit.id),
  )

  async function changed(from: number, to?: number): Promise<Column[]> {
    const version = (index: number) => versionOf(table, line[index]!.commit.id)
    const diff = table.diff({ from: version(from), to: to === undefined ? to : version(to), on: [], signal })
    return (await diff.columns()).filter(({ change }) => change)
  }

  async function between(from: number, to: number): Promise<Changes> {
    // A column that was added and dropped again would not show between the two ends.
    const mustSplit = to - from > 1 && isSuspect.slice(from + 1, to + 1).includes(true)
    const columns = mustSplit ? [] : await changed(from, to)
    if (!mustSplit && columns.length === 0) return []
    if (to - from === 1) return [{ commit: line[to]!.commit, columns }]
    const middle = Math.floor((from + to) / 2)
    return [...(await between(middle, to)), ...(await between(from, middle))]
  }

  // On Iceberg, altering a table makes no snapshot.
  const since = await changed(line.length - 1)
  return [
    ...(since.length > 0 ? [{ commit: null, columns: since }] : []),
    ...(await between(0, line.length - 1)),
  ]
}
