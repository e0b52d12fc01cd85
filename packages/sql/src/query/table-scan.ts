import { arrowStruct } from '@firnlake/data/arrow/arrow-types'
import { type Batch, makeBatch, retyped, toRecordBatch } from '@firnlake/data/arrow/column'
import { repeatDatum } from '@firnlake/data/arrow/constant-column'
import { DataFileReader } from '@firnlake/data/read/read-data-file'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import { listColumns } from '@firnlake/model/schema/columns'
import { distinctNames } from '@firnlake/model/schema/distinct-names'
import {
  FILE_COLUMN,
  LAST_UPDATED_COLUMN,
  POSITION_COLUMN,
  ROW_ID_COLUMN,
} from '@firnlake/model/schema/metadata-columns'
import { type Field, isFloating, isPrimitive } from '@firnlake/model/schema/types'
import type { Datum } from '@firnlake/model/values/datum'
import { datumFromJson } from '@firnlake/model/values/json-value'
import type { FileTask } from '@firnlake/planner/scan/plan-scan'
import type { TableVersion } from '@firnlake/table/adapter/table-adapter'
import type { Rows } from '@firnlake/table/scan/sql-result'
import * as arrow from 'apache-arrow'
import type { Context } from '../execution/context.js'
import { quoteName } from '../syntax/tokens.js'
import { checkFiles } from './check-files.js'
import { constantSql, duckType, textConstant } from './duck-types.js'
import { type NativeFiles, sortFiles } from './file-layouts.js'
import type { TableUse } from './pushdown.js'
import { withDuckNames } from './twin-columns.js'

/** A file's number, and a row's position in it. */
export const POSITION_FIELDS: readonly Field[] = ['file', 'position'].map((name, id) => ({
  id,
  name,
  required: false,
  type: { kind: 'int' },
}))

/** The two columns by which a statement that changes rows finds each again. */
export const FILE_NUMBER: Field = { id: -1, name: 'firnlake file', required: false, type: { kind: 'int' } }
export const ROW_POSITION: Field = { ...POSITION_COLUMN, name: 'firnlake position' }

/** Columns to give after the table's own: metadata columns, and last of them any `FILE_NUMBER`. */
export interface ExtraColumns {
  readonly extra: readonly Field[]
  readonly numbers: ReadonlyMap<FileTask, number>
}

/** An export may read a table that has no catalog. */
type ScanContext = Pick<Context, 'scratch' | 'signal'>

const NO_EXTRAS: ExtraColumns = { extra: [], numbers: new Map() }

/** A query that gives the live rows of some files, in the version's schema. */
export async function scanSql(
  context: ScanContext,
  version: TableVersion,
  tasks: readonly FileTask[],
  use: TableUse,
  extras: ExtraColumns = NO_EXTRAS,
): Promise<string> {
  const fields = [...version.schema.fields, ...extras.extra]
  const schema = { ...version.schema, fields }
  const { native, others } = await sortFiles({ ...version, schema }, tasks, context.signal)
  const parts: string[] = []
  for (const group of native) {
    await checkFiles(version.storage, group, use.columns, context.signal)
    parts.push(await nativeSql(context, version, group, extras))
  }
  if (others.length > 0)
    parts.push(await rowsSql(context, readRows(context, version, others, use, extras), fields))
  return parts.length > 0
    ? unionOf(parts)
    : `${select(fields, ({ type }) => constantSql(type, null))} WHERE false`
}

/** The columns that a query uses, of files that DuckDB cannot read for itself. */
function readRows(
  { signal }: ScanContext,
  version: TableVersion,
  tasks: readonly FileTask[],
  { predicate, columns }: TableUse,
  { extra, numbers }: ExtraColumns,
): Rows {
  const used = version.schema.fields.filter(
    (field, position) => columns.includes(position) && isReadable(field),
  )
  // A file needs a column, and positions cost no reading.
  const fields = used.length + extra.length > 0 ? [...used, ...extra] : [ROW_POSITION]
  const isNumbered = fields.at(-1) === FILE_NUMBER
  const output = isNumbered ? fields.slice(0, -1) : fields
  const reader = new DataFileReader({ ...version, output, predicate, signal })
  async function* batches(): AsyncGenerator<Batch> {
    let index = 0
    for (const read of reader.readEach(tasks)) {
      const number = numbers.get(tasks[index++]!)!
      for await (const { length, children } of read) {
        const last = isNumbered ? [repeatDatum({ kind: 'int' }, number, length)] : []
        yield makeBatch(fields, length, [...children, ...last])
      }
    }
  }
  return { fields, batches: batches() }
}

/** A query that gives these rows, by way of a temporary file. It may not use those of `fields` that the rows lack. */
export async function rowsSql(
  { scratch }: ScanContext,
  rows: Rows,
  fields: readonly Field[] = rows.fields,
): Promise<string> {
  const stored = rows.fields.map((field, index) => ({
    ...field,
    name: `c${index}`,
    type: withDuckNames(field.type),
  }))
  async function* renamed(): AsyncGenerator<arrow.RecordBatch> {
    for await (const batch of rows.batches) yield toRecordBatch(retyped(batch, arrowStruct(stored)) as Batch)
  }
  const path = await scratch.write(stored, renamed())
  const column = (field: Field): string => {
    const index = rows.fields.indexOf(field)
    const value = index < 0 ? `error(${textConstant(`The column ${field.name} was not read.`)})` : `c${index}`
    return `CAST(${value} AS ${duckType(field.type)})`
  }
  return `${select(fields, column)} FROM ${readParquet([path], fields)}`
}

async function nativeSql(
  context: ScanContext,
  version: TableVersion,
  { tasks, paths, names }: NativeFiles,
  { extra, numbers }: ExtraColumns,
): Promise<string> {
  const fields = [...version.schema.fields, ...extra]
  const columns = select(fields, (field, index) => {
    const byFile = (value: (task: FileTask) => Datum | null): string => {
      const values = tasks.map((task) => constantSql(field.type, value(task)))
      return new Set(values).size === 1
        ? values[0]!
        : `[${values.join(', ')}][CAST(data.file_index AS BIGINT) + 1]`
    }
    const name = names[index]
    const stored = name === undefined ? undefined : `CAST(data.${quoteName(name)} AS ${duckType(field.type)})`
    // A row inherits the lineage that it does not store: https://iceberg.apache.org/spec/#row-lineage-assignment
    const inherited = (value: string): string => (stored ? `coalesce(${stored}, ${value})` : value)
    switch (field.id) {
      case FILE_NUMBER.id:
        return byFile((task) => numbers.get(task)!)
      case FILE_COLUMN.id:
        return byFile(({ file }) => file.path)
      case POSITION_COLUMN.id:
        return 'data.file_row_number'
      case ROW_ID_COLUMN.id:
        return inherited(`${byFile(({ file }) => file.firstRowId ?? null)} + data.file_row_number`)
      case LAST_UPDATED_COLUMN.id:
        return inherited(
          byFile(({ file, sequenceNumber }) =>
            file.firstRowId === undefined ? null : BigInt(sequenceNumber),
          ),
        )
      default:
        return stored ?? byFile((task) => missingValue(field, task))
    }
  })
  const from = `${columns} FROM ${readParquet(paths, fields)} AS data`
  if (tasks.every(({ deletes }) => deletes.length === 0)) return from

  const reader = new DataFileReader({ ...version, output: [], predicate: ALWAYS, signal: context.signal })
  async function* positions(): AsyncGenerator<arrow.Table> {
    for (const [index, task] of tasks.entries()) {
      const position = await reader.deletedPositions(task)
      if (position.length > 0)
        yield arrow.makeTable({ file: new Int32Array(position.length).fill(index), position })
    }
  }
  const deleted = readParquet([await context.scratch.write(POSITION_FIELDS, positions())], [])
  return `${from} ANTI JOIN ${deleted} AS gone ON gone.file = data.file_index AND gone.position = data.file_row_number`
}

/**
 * The value of a column that a file lacks: its identity partition value, or else its `initial-default`, or else null.
 * https://iceberg.apache.org/spec/#column-projection
 */
function missingValue({ id, type, initialDefault }: Field, { file, partitioning }: FileTask): Datum | null {
  const index = partitioning.spec.fields.findIndex(
    ({ sourceId, transform }) => sourceId === id && transform.kind === 'identity',
  )
  if (index >= 0) return file.partition[index] ?? null
  return initialDefault != null && isPrimitive(type) ? datumFromJson(type, initialDefault) : null
}

/** A column that we cannot read is an error only for a query that uses it. */
function select(fields: readonly Field[], expression: (field: Field, index: number) => string): string {
  const names = distinctNames(fields.map(({ name }) => name))
  const columns = fields.map((field, index) => {
    const problem = `Column ${quoteName(field.name)} has a type that firnlake cannot read. Leave it out of the query.`
    const value =
      field.type.kind === 'unknown'
        ? constantSql(field.type, null)
        : isReadable(field)
          ? expression(field, index)
          : `CAST(error(${textConstant(problem)}) AS ${duckType(field.type)})`
    return `${value} AS ${quoteName(names[index]!)}`
  })
  return `SELECT ${columns.join(', ')}`
}

function isReadable(field: Field): boolean {
  return listColumns([field]).every((column) => column.field.type.kind !== 'opaque')
}

/** Folders such as `day=1` must not become columns. Some writers leave NaN out of a file's bounds, so DuckDB is warned. */
function readParquet(paths: readonly string[], fields: readonly Field[]): string {
  const hasFloats = listColumns(fields).some(({ field }) => isFloating(field.type))
  return `read_parquet([${paths.map(textConstant).join(', ')}], hive_partitioning = false, can_have_nan = ${hasFloats})`
}

/** The UNION ALL of some queries, as a balanced tree, since DuckDB limits how deep a statement may nest. */
export function unionOf(parts: readonly string[]): string {
  if (parts.length === 1) return parts[0]!
  const middle = parts.length >> 1
  return `(${unionOf(parts.slice(0, middle))}) UNION ALL (${unionOf(parts.slice(middle))})`
}
