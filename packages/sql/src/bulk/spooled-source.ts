import { arrowType, fieldsOf } from '@firnlake/data/arrow/arrow-types'
import { BATCH_ROWS, type Batch, makeBatch, makeColumn } from '@firnlake/data/arrow/column'
import { DatumBuilder } from '@firnlake/data/arrow/datum-builder'
import { datumReader } from '@firnlake/data/arrow/datum-reader'
import { columnsById } from '@firnlake/model/schema/columns'
import { distinctNames } from '@firnlake/model/schema/distinct-names'
import type { Field, PrimitiveType } from '@firnlake/model/schema/types'
import type { KeyChecks } from '@firnlake/table/write/bulk-engine'
import type { MergeInput } from '@firnlake/table/write/merge-input'
import type * as arrow from 'apache-arrow'
import { type FixedSource, fixedSource } from '../change/merge-source.js'
import { columnSql } from '../change/sort-keys.js'
import { withDuckDb } from '../duckdb/connections.js'
import { execute } from '../duckdb/execute.js'
import { streamRows } from '../duckdb/stream-rows.js'
import type { Context } from '../execution/context.js'
import { constantSql, duckType } from '../query/duck-types.js'
import { asOptional } from '../query/query.js'
import { rowsSql, unionOf } from '../query/table-scan.js'
import { quoteName } from '../syntax/tokens.js'

/** Each row's number in the user's data. */
export const SOURCE_ROW: Field = { id: -1, name: 'firnlake row', required: false, type: { kind: 'long' } }

/** The name of the column that says which rows have a column that others leave out. */
export function givenFlag(column: string): string {
  return `firnlake given ${column}`
}

/** Writes a merge's data to temporary files as it is read, so that it need not fit in memory. */
export async function spoolSource(context: Context, input: MergeInput): Promise<FixedSource> {
  const batches = input.batches()
  const parts: { fields: readonly Field[]; text: string }[] = []
  let rowCount = 0
  // A file has one schema, so a batch with a new column starts another.
  for (let next = await batches.next(); !next.done; ) {
    const own = fieldsOf(next.value)
    const fields = [SOURCE_ROW, ...own]
    async function* alike(): AsyncGenerator<Batch> {
      for (; !next.done && fieldsOf(next.value) === own; next = await batches.next()) {
        const { length, children } = next.value
        yield makeBatch(fields, length, [rowNumbers(rowCount, length), ...children])
        rowCount += length
      }
    }
    parts.push({ fields, text: await rowsSql(context, { fields, batches: alike() }) })
  }

  const untyped = input.untypedNames.map(
    (name): Field => ({ ...SOURCE_ROW, name, type: { kind: 'unknown' } }),
  )
  const stored = [SOURCE_ROW, ...input.fields]
  const names = distinctNames([...stored, ...untyped].map(({ name }) => name)).map(quoteName)
  const union = unionOf(
    parts.map(({ fields, text }) => {
      const columns = stored.map(({ type }, index) =>
        index < fields.length ? `CAST(c${index} AS ${duckType(type)})` : constantSql(type, null),
      )
      const all = [...columns, ...untyped.map(() => 'NULL')].map(
        (column, index) => `${column} AS ${names[index]}`,
      )
      return `SELECT ${all.join(', ')} FROM (${text}) AS part(${fields.map((_, index) => `c${index}`).join(', ')})`
    }),
  )
  const flags = givenFlags(input)
  const fields = [...stored, ...untyped, ...flags.fields.slice(1)]
  const duckTypes = fields.map((field) => (untyped.includes(field) ? '"NULL"' : duckType(field.type)))
  if (flags.fields.length === 1) return fixedSource(fields, union, duckTypes)
  const text = `FROM (${union}) JOIN (${await rowsSql(context, flags)}) USING (${quoteName(SOURCE_ROW.name)})`
  return fixedSource(fields, text, duckTypes)
}

function rowNumbers(first: number, length: number): arrow.Data {
  const values = new BigInt64Array(length).map((_, row) => BigInt(first + row))
  return makeColumn(arrowType(SOURCE_ROW.type), length, { values })
}

/** For each row, its number and a flag for each column that only some rows have. */
function givenFlags(input: MergeInput): { fields: Field[]; batches: Iterable<Batch> } {
  const masks = input.fields.flatMap(({ name }) => {
    const mask = input.given(name)
    return typeof mask === 'boolean' ? [] : { name: givenFlag(name), mask }
  })
  const type = { kind: 'boolean' } as const
  const fields = [SOURCE_ROW, ...masks.map(({ name }) => ({ ...SOURCE_ROW, name, type }))]
  function* batches(): Generator<Batch> {
    for (let start = 0; start < input.length; start += BATCH_ROWS) {
      const length = Math.min(BATCH_ROWS, input.length - start)
      const columns = masks.map(({ mask }) => {
        const builder = new DatumBuilder(type)
        for (const flag of mask.subarray(start, start + length)) builder.add(flag === 1)
        return builder.finish()
      })
      yield makeBatch(fields, length, [rowNumbers(start, length), ...columns])
    }
  }
  return { fields, batches: batches() }
}

/** Raises the errors for null and repeated keys that a source in memory would. */
export function checkKeys(
  context: Context,
  input: MergeInput,
  source: FixedSource,
  checks: KeyChecks,
): Promise<void> {
  const keys = input.keys.map(({ field }) =>
    columnSql(columnsById(source).get(field.id)!.path, source.fields),
  )
  const from = `FROM (${source.text}) AS source(${source.fields.map((_, index) => `c${index}`).join(', ')})`
  return withDuckDb('runner', context, async (connection) => {
    for (const [index, key] of checks.allowsNullKeys ? [] : keys.entries()) {
      const row = (await execute(connection, `SELECT min(c0) ${from} WHERE ${key} IS NULL`)).rows()[0]![0]
      if (row !== null) input.refuseNullKey(Number(row), index)
    }
    if (checks.allowsRepeatedKeys) return
    const fields = [SOURCE_ROW, SOURCE_ROW, ...input.keys.map(({ field }) => asOptional(field))].map(
      (field, id) => ({
        ...field,
        id,
        name: `c${id}`,
      }),
    )
    const repeated = `SELECT min(c0), max(c0), ${keys.join(', ')} ${from} GROUP BY ALL HAVING count(*) > 1 ORDER BY 2 LIMIT 1`
    for await (const { length, children } of streamRows(connection, repeated, [], fields)) {
      if (length === 0) continue
      const [earlier, row, ...values] = fields.map(({ type }, at) =>
        datumReader(type as PrimitiveType, children[at]!)(0),
      )
      input.refuseRepeatedKey(Number(earlier), Number(row), values)
    }
  })
}
