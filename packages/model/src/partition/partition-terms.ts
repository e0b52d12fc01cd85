import { legalName } from '../avro/avro-schema.js'
import { FirnlakeError, hasCode, show } from '../errors.js'
import { needsQuotes } from '../expression/keywords.js'
import { parseSql } from '../expression/parser.js'
import { sql } from '../expression/sql-template.js'
import type { SqlNode } from '../expression/syntax.js'
import { type Column, columnsById, findColumn, idsByName, requireColumn } from '../schema/columns.js'
import { type Schema, typeName } from '../schema/types.js'
import type { PartitionField } from './partition-spec.js'
import { canTransform, parseTransform, type Transform, transformName } from './transform.js'

/** A transform of a column, as a user names it: `country`, `day(ts)`, `bucket(16, id)`. */
export interface Term {
  readonly column: Column
  readonly transform: Transform
}

const FORMS =
  'Write a column, or year(c), month(c), day(c), hour(c), bucket(N, c), truncate(W, c) or void(c), with N and W at least 1.'

function invalid(message: string): FirnlakeError {
  return new FirnlakeError('INVALID_PARTITION_SPEC', message)
}

/** Reads a term, and checks that its transform suits its column. */
export function parseTerm(text: string, schema: Schema): Term {
  if (typeof text !== 'string') throw invalid(`Expected text such as 'day(ts)', but got ${show(text)}.`)
  const named = findColumn(schema, text)
  const term: Term = named ? { column: named, transform: { kind: 'identity' } } : parseCall(text, schema)
  const { column, transform } = term
  if (column.repeated) throw invalid(`Cannot use ${show(text)}: the column is inside a list or map.`)
  if (!canTransform(transform, column.field.type)) {
    throw invalid(
      `Cannot use ${show(text)}: ${transformName(transform)} does not apply to ${typeName(column.field.type)}. Choose another transform or column.`,
    )
  }
  return term
}

function parseCall(text: string, schema: Schema): Term {
  let node: SqlNode | undefined
  try {
    node = parseSql(text)
  } catch (error) {
    if (!hasCode(error, 'INVALID_FILTER')) throw error
  }
  if (node?.kind === 'column')
    return { column: requireColumn(schema, node.path), transform: { kind: 'identity' } }
  if (node?.kind === 'call') {
    // Spark puts the width first and Trino last; Spark also has plural names.
    const source = node.args.find((arg) => arg.kind === 'column')
    const width = node.args.find((arg) => arg.kind === 'number')
    const transform = parseTransform(node.name.replace(/s$/, '') + (width ? `[${width.text}]` : ''))
    if (source && transform.kind !== 'unknown' && node.args.length === (width ? 2 : 1)) {
      return { column: requireColumn(schema, source.path), transform }
    }
  }
  throw invalid(`Cannot read ${show(text)}. ${FORMS}`)
}

/** A partition or sort field as text that `parseTerm` reads. */
export function formatTerm(
  { sourceId = -1, transform }: Pick<PartitionField, 'sourceId' | 'transform'>,
  schema: Schema,
): string {
  const path = columnsById(schema)
    .get(sourceId)
    ?.path.map(({ name }) => name) ?? [`field ${sourceId}`]
  const column = path.map((name) => (needsQuotes(name) ? String(sql.column(name)) : name)).join('.')
  if (transform.kind === 'identity') return column
  return 'width' in transform
    ? `${transform.kind}(${transform.width}, ${column})`
    : `${transformName(transform)}(${column})`
}

/** The name that other engines would give the term's partition field. */
export function partitionFieldName({ column, transform }: Term): string {
  if (transform.kind === 'identity') return column.name
  const suffix = transform.kind === 'truncate' ? 'trunc' : transform.kind === 'void' ? 'null' : transform.kind
  return `${column.name}_${suffix}`
}

/** Text that is equal for two names that Spark cannot tell apart: it ignores letter case, and Avro spells `a b` as `a_x20b`. */
export function partitionNameKey(name: string): string {
  return legalName(name.toLowerCase()).toLowerCase()
}

/** Whether the field has the name of a column other than its source. Iceberg Java cannot use its spec with that schema. */
export function shadowsColumn(
  { name, sourceId = -1 }: Pick<PartitionField, 'name' | 'sourceId'>,
  schema: Schema,
): boolean {
  return (idsByName(schema).get(name) ?? sourceId) !== sourceId && columnsById(schema).has(sourceId)
}

/** Raises `INVALID_PARTITION_SPEC` for fields that repeat each other, or whose names other engines refuse. */
export function validatePartitionFields(fields: readonly PartitionField[], schema: Schema): void {
  const seen = new Map<string, string>()
  for (const field of fields) {
    const { name, sourceId, transform } = field
    const keys = [partitionNameKey(name)]
    if (transform.kind !== 'void') keys.push(`${sourceId} ${transformName(transform)}`)
    for (const key of keys) {
      if (seen.has(key))
        throw invalid(`The partition field ${show(name)} repeats ${show(seen.get(key))}. Keep one of them.`)
      seen.set(key, name)
    }
    if (shadowsColumn(field, schema))
      throw invalid(
        `The partition field ${show(name)} would share its name with a column. Rename the column.`,
      )
  }
}
