import { checkOptions } from '@firnlake/model/arguments/checks'
import type { SnapshotId } from '@firnlake/model/arguments/versions'
import { aboutTable, invalidArgument, throwIfAborted } from '@firnlake/model/errors'
import { bindFilter } from '@firnlake/model/expression/bind'
import { scopeOf } from '@firnlake/model/expression/scope'
import type { RowDifference } from '@firnlake/model/row-difference'
import { requireColumn } from '@firnlake/model/schema/columns'
import type { Field } from '@firnlake/model/schema/types'
import type { TableAdapter, TableVersion, VersionSelector } from '../adapter/table-adapter.js'
import {
  checkScanOptions,
  type ScanOptions,
  selectFields,
  toSelector,
  VERSION_OPTIONS,
  type VersionOptions,
} from '../scan/scan-options.js'
import { commonColumns, type DiffColumn, describeColumns } from './common-columns.js'
import { type Comparison, countDifferences, differencesOf, keysOf } from './differences.js'
import { fileDeltas, isSameOrLater, withoutRows } from './file-deltas.js'
import { netDelta, rowDelta } from './row-delta.js'
import { RowReader } from './row-reader.js'

/** A version of a table: a snapshot id or the number of a Delta Lake version, or what a scan takes, such as `{ ref }` or `{ asOf }`. */
export type VersionName = SnapshotId | VersionOptions

/** What to compare. `where` and `select` apply to both versions, as in a scan of each. */
export interface DiffOptions<Name extends string = string, Timestamps = 'date' | 'string'>
  extends Pick<ScanOptions<Name, Timestamps>, 'where' | 'select' | 'timestamps' | 'signal'> {
  /** Without it, or with `null`, the empty table. */
  readonly from?: VersionName
  /** Default: the current version. It may be older than `from`, or on another branch. */
  readonly to?: VersionName
  /** The key columns, which tell an update from a delete and an insert. Default: the schema's identifier fields. */
  readonly on?: readonly string[]
}

/** A diff in figures. */
export interface DiffSummary {
  readonly insertedRows: number
  readonly updatedRows: number
  readonly deletedRows: number
  /** How many of the updates changed each column. */
  readonly changedColumns: Readonly<Record<string, number>>
  /** The key that was used. Without one there are no updates. */
  readonly on: readonly string[]
  /** The data files that were compared, and their size. */
  readonly filesRead: number
  readonly bytesRead: number
}

/** The two versions of a diff, and its options bound to their columns. */
export interface Bound extends Omit<Comparison, 'lost' | 'gained'> {
  readonly from: TableVersion
  readonly to: TableVersion
}

/** The net difference between two versions. They are chosen at its first use, and the same for all later ones. */
export class Diff<Row> implements AsyncIterable<RowDifference<Row>> {
  readonly #table: TableAdapter
  readonly #options: DiffOptions
  #bound: Promise<Bound> | undefined
  #comparison: ReturnType<typeof compare> | undefined

  /** Use `table.diff`. */
  constructor(table: TableAdapter, options: DiffOptions) {
    this.#table = table
    this.#options = options
  }

  /** Streams the rows that differ, in no promised order. */
  async *[Symbol.asyncIterator](): AsyncGenerator<RowDifference<Row>, void, undefined> {
    const rows = differencesOf(await this.#compare(), this.#options.timestamps ?? 'date')
    yield* rows as AsyncGenerator<RowDifference<Row>>
  }

  /** All the rows that differ. */
  async toArray(): Promise<RowDifference<Row>[]> {
    const all: RowDifference<Row>[] = []
    for await (const difference of this) all.push(difference)
    return all
  }

  /** How many rows differ, and in which columns. */
  async summary(): Promise<DiffSummary> {
    const comparison = await this.#compare()
    const { keys, filesRead, bytesRead } = comparison
    return { ...(await countDifferences(comparison)), on: keys.map(({ name }) => name), filesRead, bytesRead }
  }

  /** The columns that each row has, and how the two versions differ in them. It reads no rows. */
  async columns(): Promise<DiffColumn[]> {
    const { reader, shown, from, to } = await this.#bind()
    return describeColumns(reader.columns, shown, from, to)
  }

  #bind(): Promise<Bound> {
    this.#bound ??= bind(this.#table, this.#options).catch((error) =>
      Promise.reject(aboutTable(this.#table.name, error)),
    )
    return this.#bound
  }

  #compare(): ReturnType<typeof compare> {
    this.#comparison ??= this.#bind().then((bound) => compare(this.#table, bound))
    return this.#comparison
  }
}

/** Reads the name of a version. */
export function selectorOf({ format }: TableAdapter, option: string, name: VersionName): VersionSelector {
  if (name instanceof Date || (typeof name === 'string' && !/^-?\d+$/.test(name)))
    throw invalidArgument(
      `${option} takes an id or a version number. Pass a time as { asOf }, and a tag or branch as { ref }.`,
    )
  if (typeof name !== 'object' || name === null)
    return toSelector(format === 'delta' ? { version: name as number } : { snapshotId: name })
  checkOptions(option, name, [...VERSION_OPTIONS, 'nearest'])
  if (VERSION_OPTIONS.every((each) => name[each] === undefined))
    throw invalidArgument(`${option} needs version, snapshotId, ref or asOf.`)
  return toSelector(name)
}

/** Finds the two versions, and binds the options to their columns. */
export async function bind(table: TableAdapter, options: DiffOptions): Promise<Bound> {
  checkOptions('diff', options, ['from', 'to', 'on', 'where', 'select', 'timestamps', 'signal'])
  const { where, select, signal } = options
  checkScanOptions({ select })
  throwIfAborted(signal)
  const resolve = (option: 'from' | 'to'): Promise<TableVersion> =>
    table.resolve(options[option] === undefined ? {} : selectorOf(table, option, options[option]))
  const to = await resolve('to')
  const from = (options.from ?? null) === null ? withoutRows(to) : await resolve('from')
  const [earlier, later] = isSameOrLater(to, from) ? [from, to] : [to, from]

  const columns = commonColumns(earlier, later)
  const schema = { ...later.schema, fields: columns.compared }
  const keys = keysOf(schema, options.on)
  const names = [...(select ?? []), ...keys.map(({ name }) => name)]
  for (const name of names) requireColumn(schema, name)
  const compared: readonly Field[] = select ? selectFields(schema, names) : schema.fields
  const predicate = bindFilter(where, { ...scopeOf(schema), column: (path) => requireColumn(schema, path) })
  const reader = new RowReader(columns, predicate, signal)
  return { from, to, reader, keys, compared, shown: select ? compared : columns.schema.fields }
}

/** Finds the places of the rows that differ. */
export async function compare(
  table: TableAdapter,
  bound: Bound,
): Promise<Comparison & Pick<DiffSummary, 'filesRead' | 'bytesRead'>> {
  const { from, to, reader, compared } = bound
  const isForward = isSameOrLater(to, from)
  const deltas = await (isForward ? fileDeltas(table, from, to, reader) : fileDeltas(table, to, from, reader))
  const delta = await rowDelta(deltas, reader.signal)
  const sizes = new Map(
    [...delta.lost, ...delta.gained].map(({ task: { file } }) => [file.path, file.sizeInBytes]),
  )
  const { lost, gained } = await netDelta(delta, reader, compared)
  return {
    ...bound,
    ...(isForward ? { lost, gained } : { lost: gained, gained: lost }),
    filesRead: sizes.size,
    bytesRead: [...sizes.values()].reduce((sum, size) => sum + size, 0),
  }
}
