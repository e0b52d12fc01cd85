import { FirnlakeError, show } from '../errors.js'
import { findColumn } from '../schema/columns.js'
import type { Schema } from '../schema/types.js'
import { formatTerm, parseTerm } from './partition-terms.js'
import type { SortField } from './sort-order.js'

/** Reads a key such as `ts desc nulls first` or `bucket(16, id)`. As in Spark, null is the least value by default. */
export function parseSortField(text: string, schema: Schema): SortField {
  // Anything but text is for `parseTerm` to refuse.
  if (typeof text !== 'string') parseTerm(text, schema)
  let rest = text.trim()
  const takeSuffix = (pattern: RegExp): string | undefined => {
    const match = findColumn(schema, rest) ? null : pattern.exec(rest)
    if (match) rest = rest.slice(0, match.index).trim()
    return match?.[1]?.toLowerCase()
  }
  const nulls = takeSuffix(/\snulls\s+(first|last)$/i)
  const direction = takeSuffix(/\s(asc|desc)$/i) === 'desc' ? 'desc' : 'asc'
  const { column, transform } = parseTerm(rest, schema)
  if (transform.kind === 'void')
    throw new FirnlakeError(
      'INVALID_PARTITION_SPEC',
      `Cannot sort by ${show(text)}: it orders nothing, and Spark fails to write to a table that is sorted by it. Leave it out.`,
    )
  const nullsFirst = nulls ? nulls === 'first' : direction === 'asc'
  return {
    sourceId: column.field.id,
    transform,
    direction,
    nullOrder: nullsFirst ? 'nulls-first' : 'nulls-last',
  }
}

/** A sort key as text that `parseSortField` reads. */
export function formatSortField(field: SortField, schema: Schema): string {
  return `${formatTerm(field, schema)} ${field.direction} ${field.nullOrder.replace('-', ' ')}`
}
