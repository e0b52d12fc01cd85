import type { DuckDBConnection } from '@duckdb/node-api'
import type { Batch } from '@firnlake/data/arrow/column'
import { fieldReader } from '@firnlake/data/arrow/datum-reader'
import { MAX_LISTED_KEYS } from '@firnlake/data/compute/join-keys'
import { distinctSorted } from '@firnlake/model/expression/literals'
import { combine, NEVER, type Predicate } from '@firnlake/model/expression/predicate'
import type { Column } from '@firnlake/model/schema/columns'
import { distinctNames } from '@firnlake/model/schema/distinct-names'
import { type Field, isFloating, isPrimitive, type PrimitiveType } from '@firnlake/model/schema/types'
import type { Datum } from '@firnlake/model/values/datum'
import { execute } from '../duckdb/execute.js'
import { streamRows } from '../duckdb/stream-rows.js'
import { assigned } from '../query/assignment.js'
import { constantSql, duckType } from '../query/duck-types.js'
import { asOptional, type Query } from '../query/query.js'
import type { Source } from '../query/sources.js'
import { quoteName } from '../syntax/tokens.js'
import { type Cover, SOURCE } from './program.js'
import { columnSql } from './sort-keys.js'

const KEPT = 'firnlake_source'
const EXACT_NUMBERS = ['int', 'long', 'decimal']

/** A merge's source, which stays the same however often it is read. */
export interface FixedSource extends Source {
  readonly text: string
  /** Whether its text may equal other text, as 'a' does 'A' under NOCASE. */
  readonly hasCollation?: boolean
}

/** A source whose rows this SQL gives. */
export function fixedSource(
  fields: readonly Field[],
  text: string,
  duckTypes?: readonly string[],
): FixedSource {
  return { name: SOURCE, fields, duckTypes, text, sql: async () => ({ text, isWhole: true }) }
}

/** Runs a query once and keeps its rows, since another run could give others, as with `random()` or LIMIT. */
export async function keepRows(connection: DuckDBConnection, query: Query): Promise<FixedSource> {
  const { fields } = query
  const { text, values } = await query.sql(
    fields.map((field, position) => ({ position, field, fit: 'as-is' })),
  )
  const names = distinctNames(fields.map(({ name }) => name)).map(quoteName)
  await execute(
    connection,
    `CREATE TEMPORARY TABLE ${KEPT} AS FROM (${text}) AS kept(${names.join(', ')})`,
    values,
  )
  const columns = (await execute(connection, `DESCRIBE ${KEPT}`)).rows()
  const duckTypes = columns.map(([, type]) => String(type))
  return { ...fixedSource(fields, `FROM ${KEPT}`, duckTypes), hasCollation: query.hasCollation }
}

/** A column of the table that has to equal one of the source. */
export interface Key {
  readonly column: Column
  /** The source's column, and the fields within it. */
  readonly source: readonly Field[]
  /** Whether a null matches a null. */
  readonly isNullSafe: boolean
}

/** Holds for every row of the table that has one of the source's keys. It is for skipping rows, never for joining. */
export async function keysCover(
  connection: DuckDBConnection,
  source: FixedSource,
  keys: readonly Key[],
  fields: readonly Field[],
): Promise<Cover> {
  const tests: Predicate[] = []
  const conditions: string[] = []
  for (const key of keys) {
    conditions.push(...unroundedText(source, key, fields))
    const value = keyAsColumn(source, key)
    if (!value) continue
    const field = key.column.field as Field<PrimitiveType>
    const names = source.fields.map((_, index) => `c${index}`)
    const all = `(SELECT ${value} AS key FROM (${source.text}) AS source(${names.join(', ')}))`
    const isMany = `(SELECT approx_count_distinct(key) > ${MAX_LISTED_KEYS} FROM ${all})`
    const [[isRange]] = (await execute(connection, `SELECT ${isMany}`)).rows() as [[boolean]]
    const text = `SELECT ${isRange ? 'unnest([min(key), max(key)])' : 'DISTINCT key'} FROM ${all} WHERE key IS NOT NULL`
    const values = await valuesOf(streamRows(connection, text, [], [asOptional(field)]), asOptional(field))
    const test: Predicate = isRange
      ? combine('and', [
          { kind: 'compare', field, op: '>=', value: values[0]! },
          { kind: 'compare', field, op: '<=', value: values[1]! },
        ])
      : values.length > 0
        ? { kind: 'in', field, values: distinctSorted(values) }
        : NEVER
    tests.push(key.isNullSafe ? combine('or', [test, { kind: 'isNull', field }]) : test)
    if (!isRange || key.isNullSafe) continue
    const bounds = values.map((bound) => constantSql(field.type, bound))
    conditions.push(`${columnSql(key.column.path, fields)} BETWEEN ${bounds.join(' AND ')}`)
  }
  return { predicate: combine('and', tests), sql: conditions.join(' AND ') || 'true' }
}

/** Beside the source's 1, DuckDB would round the table's '1.4' too. This condition is true, or else refuses such text. */
function unroundedText(source: FixedSource, key: Key, fields: readonly Field[]): string[] {
  const [{ field, path, repeated }, { type }] = [key.column, key.source.at(-1)!]
  const mayRound = [...EXACT_NUMBERS, 'date'].includes(type.kind) && duckTypeOf(source, key) !== '"NULL"'
  if (field.type.kind !== 'string' || repeated || !mayRound) return []
  const text = columnSql(path, fields)
  const exact = assigned(text, field.type, { ...field, type }, 'key')
  return [`CASE WHEN TRY_CAST(${text} AS ${duckType(type)}) IS NULL THEN true ELSE ${exact} IS NOT NULL END`]
}

function duckTypeOf({ fields, duckTypes }: FixedSource, { source: path }: Key): string {
  return (path.length === 1 && duckTypes?.[fields.indexOf(path[0]!)]) || duckType(path.at(-1)!.type)
}

/** SQL for a key in the type of the table's column, if DuckDB compares the two as values of that type. */
function keyAsColumn(source: FixedSource, key: Key): string | undefined {
  const { column, source: path } = key
  const [from, to] = [path.at(-1)!.type, column.field.type]
  if (!isPrimitive(to) || isFloating(to) || column.repeated) return undefined
  if (to.kind === 'string' && source.hasCollation) return undefined
  const value = columnSql(path, source.fields)
  const actual = duckTypeOf(source, key)
  if (actual === duckType(to)) return value
  // DuckDB would round '1.4' to match 1, so this cast also refuses text that does not fit the column as it is.
  if (actual === 'VARCHAR') return assigned(value, from, column.field, 'key')
  const areExact = [from, to].every(({ kind }) => EXACT_NUMBERS.includes(kind))
  return areExact ? `TRY_CAST(${value} AS ${duckType(to)})` : undefined
}

async function valuesOf(batches: AsyncIterable<Batch>, field: Field): Promise<Datum[]> {
  const values: Datum[] = []
  for await (const batch of batches) {
    const read = fieldReader(batch, [field], field)
    for (let row = 0; row < batch.length; row++) values.push(read(row)!)
  }
  return values
}
