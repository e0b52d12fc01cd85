import { FirnlakeError } from '../errors.js'
import { computed, type Predicate } from '../expression/predicate.js'
import { BOOLEAN, columnScalar, constant, lazy, type Scalar } from '../expression/scalar.js'
import { columnsById } from '../schema/columns.js'
import type { Field } from '../schema/types.js'
import { tupleKey } from '../values/datum.js'
import type { PartitionField, Partitioning } from './partition-spec.js'
import { canTransform, resultType, transformer, transformName } from './transform.js'

/** A partition or sort key as an expression over a table's fields. */
export function transformedColumn(
  { sourceId = -1, transform }: Pick<PartitionField, 'sourceId' | 'transform'>,
  fields: readonly Field[],
): Scalar {
  if (transform.kind === 'void') return constant({ kind: 'unknown' }, null)
  const field = columnsById({ fields }).get(sourceId)?.field
  if (!field || !canTransform(transform, field.type)) {
    throw new FirnlakeError(
      'UNSUPPORTED_FEATURE',
      `The table is laid out by the transform ${transformName(transform)} of field ${sourceId}, which firnlake cannot apply. It can be read, but not written.`,
    )
  }
  const apply = transformer(transform, field.type)
  return lazy(resultType(transform, field.type), [columnScalar(field)], (read) => (row) => {
    const value = read(row)
    return value === null ? null : apply(value)
  })
}

/** Holds for the rows that belong in any of the partitions, given by their `tupleKey`. */
export function inPartitions(
  { spec }: Partitioning,
  fields: readonly Field[],
  keys: ReadonlySet<string>,
): Predicate {
  const values = spec.fields.map((field) => transformedColumn(field, fields))
  return computed(
    lazy(
      BOOLEAN,
      values,
      (...readers) =>
        (row) =>
          keys.has(tupleKey(readers.map((read) => read(row)))),
    ),
  )
}
