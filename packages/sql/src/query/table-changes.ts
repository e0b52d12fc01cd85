import { type Batch, makeBatch } from '@firnlake/data/arrow/column'
import { repeatDatum } from '@firnlake/data/arrow/constant-column'
import {
  type Moment,
  type SnapshotId,
  toSnapshotId,
  toTimestampMs,
  toVersion,
} from '@firnlake/model/arguments/versions'
import { FirnlakeError, ignoring, invalidArgument } from '@firnlake/model/errors'
import type { Predicate } from '@firnlake/model/expression/predicate'
import { requireSupportedTypes } from '@firnlake/model/schema/columns'
import type { Field, PrimitiveType } from '@firnlake/model/schema/types'
import type { CommitRange, TableAdapter, VersionSelector } from '@firnlake/table/adapter/table-adapter'
import { changedBatches, findRange } from '@firnlake/table/changes/changes'
import { adapterOf, type Table } from '@firnlake/table/table'
import type { Context } from '../execution/context.js'
import type { ChangesCall } from '../syntax/table-changes.js'
import { computedSource } from './computed-source.js'
import type { Source } from './sources.js'

/** Their ids are those that Iceberg reserves for changes: https://iceberg.apache.org/spec/#reserved-field-ids */
const CHANGE_FIELDS: readonly Field<PrimitiveType>[] = [
  { id: 2147483543, name: '_change_type', required: false, type: { kind: 'string' } },
  { id: 2147483541, name: '_commit_version', required: false, type: { kind: 'long' } },
  { id: 2147483542, name: '_commit_timestamp', required: false, type: { kind: 'timestamptz' } },
]

/** One end of a range, which is part of it. */
type Bound = { readonly commit: SnapshotId; readonly timeMs?: undefined } | { readonly timeMs: number }

/** The rows that some commits inserted and deleted. Without a last commit, up to the head of the branch. */
export async function changesSource(
  context: Context,
  table: Table,
  branch: string | undefined,
  call: ChangesCall,
): Promise<Source> {
  const [from, to] = [boundOf(call.from), call.to === undefined ? undefined : boundOf(call.to)]
  if (from.timeMs !== undefined && from.timeMs > (to?.timeMs ?? Infinity)) throw backwards(table.name)
  const adapter = adapterOf(table)!
  const end = to && (await adapter.resolve(selectorOf(table, to)))
  const last = end ? { to: end.version ?? end.snapshotId } : { branch }
  const range = await (table.format === 'delta' ? versionsFrom : snapshotsFrom)(adapter, from, last)
  const own = range.end.schema.fields
  const fields = [...own, ...CHANGE_FIELDS]

  async function* batches(wanted: readonly Field[], predicate: Predicate): AsyncGenerator<Batch> {
    const output = wanted.filter((field) => own.includes(field))
    requireSupportedTypes(output)
    for (const commit of range.commits) {
      const changed = changedBatches(
        { ...range, output, predicate },
        commit,
        context.signal,
        (error) => error,
      )
      for await (const { type, batch } of changed) {
        const values = [
          type,
          commit.snapshotId ?? BigInt(commit.version!),
          BigInt(commit.timestampMs) * 1000n,
        ]
        const added = CHANGE_FIELDS.flatMap((field, index) =>
          wanted.includes(field) ? repeatDatum(field.type, values[index]!, batch.length) : [],
        )
        if (batch.length > 0) yield makeBatch(wanted, batch.length, [...batch.children, ...added])
      }
    }
  }
  return computedSource(context, table.name, fields, own, batches)
}

function boundOf(value: unknown): Bound {
  const isTime = value instanceof Date || (typeof value === 'string' && !/^-?\d+$/.test(value))
  return isTime ? { timeMs: toTimestampMs(value as Moment) } : { commit: value as SnapshotId }
}

function selectorOf({ format }: Table, bound: Bound): VersionSelector {
  if (bound.timeMs !== undefined) return { asOfMs: bound.timeMs }
  return format === 'delta'
    ? { version: toVersion(bound.commit) }
    : { snapshotId: toSnapshotId(bound.commit) }
}

type RangeEnd = { readonly to?: SnapshotId; readonly branch?: string }

async function versionsFrom(table: TableAdapter, from: Bound, last: RangeEnd): Promise<CommitRange> {
  const before =
    from.timeMs === undefined
      ? undefined
      : await table
          .resolve({ asOfMs: Math.ceil(from.timeMs) - 1 })
          .catch(ignoring('TIME_BEFORE_FIRST_SNAPSHOT'))
  const first = from.timeMs === undefined ? toVersion(from.commit) : (before?.version ?? -1) + 1
  if (from.timeMs === undefined) {
    if (first > Number(last.to ?? Infinity)) throw backwards(table.name)
    await table.resolve({ version: first })
  }
  const range = await findRange(table, { ...last, from: first === 0 ? null : first - 1 })
  // Without `from`, a range starts with all the rows of the oldest version that is left.
  if (first === 0 && range.commits[0]!.version !== 0) throw startIsGone(table.name, range.commits[1]?.version)
  return range
}

async function snapshotsFrom(table: TableAdapter, from: Bound, last: RangeEnd): Promise<CommitRange> {
  const range = await findRange(table, last)
  const { commits } = range
  const id = from.timeMs === undefined ? toSnapshotId(from.commit) : undefined
  const first = commits.findIndex(({ snapshotId, timestampMs }) =>
    from.timeMs === undefined ? snapshotId === id : timestampMs >= from.timeMs,
  )
  if (first < 0 && id !== undefined) {
    await table.resolve({ snapshotId: id })
    throw new FirnlakeError(
      'NOT_AN_ANCESTOR',
      `Snapshot ${id} of ${table.name} does not lead to snapshot ${range.end.snapshotId}: it came later, was rolled back or is on another branch. ancestors_of lists those that do.`,
      { table: table.name, snapshotId: id },
    )
  }
  if (first === 0) {
    const oldest = (await table.history()).find(({ snapshotId }) => snapshotId === commits[0]!.snapshotId)
    if (oldest?.parentId != null) throw startIsGone(table.name, commits[1]?.snapshotId)
  }
  return { ...range, commits: first < 0 ? [] : commits.slice(first) }
}

function backwards(table: string): FirnlakeError {
  return invalidArgument(
    `The range of changes to ${table} ends before it starts. Give the earlier end first.`,
  )
}

function startIsGone(table: string, next: bigint | number | null | undefined): FirnlakeError {
  return new FirnlakeError(
    'SNAPSHOT_EXPIRED',
    `The first changes in that range of ${table} cannot be read, since the version before them has expired. Start at ${next ?? "the table's next commit"}.`,
    { table },
  )
}
