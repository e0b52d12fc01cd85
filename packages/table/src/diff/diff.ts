import { checkOptions } from '@firnlake/model/arguments/checks'
import { aboutTable, invalidArgument, throwIfAborted } from '@firnlake/model/errors'
import { bindFilter } from '@firnlake/model/expression/bind'
import { scopeOf } from '@firnlake/model/expression/scope'
import type { RowDifference } from '@firnlake/model/row-difference'
import { columnsById, requireColumn } from '@firnlake/model/schema/columns'
import type { Field } from '@firnlake/model/schema/types'
import type { TableAdapter, TableVersion } from '../adapter/table-adapter.js'
import { keysOf } from '../arguments/keys.js'
import { checkScanOptions, type ScanOptions, selectFields } from '../scan/scan-options.js'
import { commonColumns, type DiffColumn, describeColumns } from './common-columns.js'
import { type Comparison, countDifferences, differencesOf } from './differences.js'
import { fileDeltas, isSameOrLater, withoutRows } from './file-deltas.js'
import { netDelta, rowDelta } from './row-delta.js'
import { RowReader } from './row-reader.js'
import { versionBefore } from './version-before.js'
import { type CommitName, commitSelector, selectorOf, type VersionName } from './version-names.js'

/** What to compare. `where` and `select` apply to both versions, as in a scan of each. */
export interface DiffOptions<Name extends string = string, Timestamps = 'date' | 'string'>
  extends Pick<ScanOptions<Name, Timestamps>, 'where' | 'select' | 'timestamps' | 'signal'> {
  /** Without it, or with `null`, the empty table. */
  readonly from?: VersionName
  /** Default: the current version. It may be older than `from`, or on another branch. */
  readonly to?: VersionName
  /** In place of `from` and `to`: the changes of this one commit. */
  readonly commit?: CommitName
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

/** Finds the two versions, and binds the options to their columns. */
export async function bind(table: TableAdapter, options: DiffOptions): Promise<Bound> {
  checkOptions('diff', options, ['from', 'to', 'commit', 'on', 'where', 'select', 'timestamps', 'signal'])
  const { where, select, signal } = options
  checkScanOptions({ select })
  throwIfAborted(signal)
  const [from, to] = await endsOf(table, options)
  const [earlier, later] = isSameOrLater(to, from) ? [from, to] : [to, from]

  const columns = commonColumns(earlier, later)
  const schema = {
    ...later.schema,
    fields: columns.compared,
    identifierFieldIds: options.on ? [] : await identifiersOf(table, later),
  }
  const keys = keysOf(schema, options.on)
  const names = [...(select ?? []), ...keys.map(({ name }) => name)]
  for (const name of names) requireColumn(schema, name)
  const compared: readonly Field[] = select ? selectFields(schema, names) : schema.fields
  const predicate = bindFilter(where, { ...scopeOf(schema), column: (path) => requireColumn(schema, path) })
  const reader = new RowReader(columns, predicate, signal)
  return { from, to, reader, keys, compared, shown: select ? compared : columns.schema.fields }
}

async function endsOf(
  table: TableAdapter,
  { from, to, commit }: DiffOptions,
): Promise<[TableVersion, TableVersion]> {
  if (commit !== undefined) {
    if (from !== undefined || to !== undefined)
      throw invalidArgument('diff takes either commit, or from and to.')
    const after = await table.resolve(commitSelector(table, 'commit', commit))
    return [await versionBefore(table, after), after]
  }
  const end = await table.resolve(to === undefined ? {} : selectorOf(table, 'to', to))
  return [
    from === undefined || from === null
      ? withoutRows(end)
      : await table.resolve(selectorOf(table, 'from', from)),
    end,
  ]
}

/** A version's identifier fields, or else those that the table has been given since, if it has their columns. */
async function identifiersOf(table: TableAdapter, { schema }: TableVersion): Promise<readonly number[]> {
  if (schema.identifierFieldIds?.length) return schema.identifierFieldIds
  const { identifierFieldIds: ids = [] } = (await table.resolve({})).schema
  return ids.every((id) => columnsById(schema).has(id)) ? ids : []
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
