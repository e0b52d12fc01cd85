import { type Batch, makeBatch, toRecordBatch } from '@firnlake/data/arrow/column'
import { DataFileReader } from '@firnlake/data/read/read-data-file'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import { listColumns } from '@firnlake/model/schema/columns'
import { type Field, isFloating, isPrimitive } from '@firnlake/model/schema/types'
import type { Datum } from '@firnlake/model/values/datum'
import { datumFromJson } from '@firnlake/model/values/json-value'
import type { FileTask } from '@firnlake/planner/scan/plan-scan'
import type { TableVersion } from '@firnlake/table/adapter/table-adapter'
import { distinctNames, type Rows } from '@firnlake/table/scan/sql-result'
import * as arrow from 'apache-arrow'
import type { Context } from '../execution/context.js'
import { quoteName } from '../syntax/tokens.js'
import { checkFiles } from './check-files.js'
import { constantSql, duckType, textConstant } from './duck-types.js'
import { type NativeFiles, sortFiles } from './file-layouts.js'
import type { TableUse } from './pushdown.js'

const POSITION_FIELDS: readonly Field[] = ['file', 'position'].map((name, id) => ({
  id,
  name,
  required: false,
  type: { kind: 'int' },
}))

/** A query that gives the live rows of some files, in the version's schema. */
export async function scanSql(
  context: Context,
  version: TableVersion,
  tasks: readonly FileTask[],
  { predicate, columns }: TableUse,
): Promise<string> {
  const { fields } = version.schema
  const { native, others } = await sortFiles(version, tasks, context.signal)
  const parts: string[] = []
  for (const group of native) {
    await checkFiles(version.storage, group, columns, context.signal)
    parts.push(await nativeSql(context, version, group))
  }
  if (others.length > 0) {
    const output = fields.filter(isReadable)
    const reader = new DataFileReader({ ...version, output, predicate, signal: context.signal })
    async function* batches(): AsyncGenerator<Batch> {
      for (const read of reader.readEach(others)) yield* read
    }
    parts.push(await rowsSql(context, { fields: output, batches: batches() }, fields))
  }
  return parts.length > 0
    ? unionOf(parts)
    : `${select(fields, ({ type }) => constantSql(type, null))} WHERE false`
}

/** A query that gives these rows, by way of a temporary file. */
export async function rowsSql(
  { scratch }: Context,
  rows: Rows,
  fields: readonly Field[] = rows.fields,
): Promise<string> {
  const stored = rows.fields.map((field, index) => ({ ...field, name: `c${index}` }))
  async function* renamed(): AsyncGenerator<arrow.RecordBatch> {
    for await (const batch of rows.batches)
      yield toRecordBatch(makeBatch(stored, batch.length, batch.children))
  }
  const path = await scratch.write(stored, renamed())
  const column = (field: Field): string => `CAST(c${rows.fields.indexOf(field)} AS ${duckType(field.type)})`
  return `${select(fields, column)} FROM ${readParquet([path], fields)}`
}

async function nativeSql(
  context: Context,
  version: TableVersion,
  { tasks, paths, names }: NativeFiles,
): Promise<string> {
  const { fields } = version.schema
  const columns = select(fields, (field, index) => {
    const name = names[index]
    if (name !== undefined) return `CAST(data.${quoteName(name)} AS ${duckType(field.type)})`
    const values = tasks.map((task) => constantSql(field.type, missingValue(field, task)))
    return new Set(values).size === 1
      ? values[0]!
      : `[${values.join(', ')}][CAST(data.file_index AS BIGINT) + 1]`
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
function unionOf(parts: readonly string[]): string {
  if (parts.length === 1) return parts[0]!
  const middle = parts.length >> 1
  return `(${unionOf(parts.slice(0, middle))}) UNION ALL (${unionOf(parts.slice(middle))})`
}
