import {
  type Datum,
  type DatumReader,
  datumKey,
  type Field,
  FirnlakeError,
  formatDatum,
  type Partition,
  type PartitionField,
  type Partitioning,
  type PrimitiveType,
  rangeOf,
  show,
  transformedColumn,
} from '@firnlake/format'
import type { Batch } from '../arrow/column.js'
import { fieldReader } from '../arrow/datum-reader.js'

/** The rows of a batch that share a partition. */
export interface PartitionGroup {
  readonly partition: Partition
  readonly rows: Int32Array
}

/** Reads a transform of one of a batch's columns, as partitioning and sorting need it. */
export function transformedReader(
  batch: Batch,
  fields: readonly Field[],
  key: Pick<PartitionField, 'sourceId' | 'transform'>,
): DatumReader {
  return transformedColumn(key, fields).compile((field) => fieldReader(batch, fields, field))
}

/** Groups a batch's rows by partition, keeping their order within each. */
export function groupByPartition(
  batch: Batch,
  fields: readonly Field[],
  partitioning: Partitioning,
): PartitionGroup[] {
  const readers = partitioning.spec.fields.map((field) => transformedReader(batch, fields, field))
  const groupOf = new Int32Array(batch.length)
  let groupCount = 1

  // Each field in turn splits the groups so far, which needs no key string for each row.
  for (const read of readers) {
    const splits = Array.from({ length: groupCount }, () => new Map<unknown, number>())
    groupCount = 0
    for (let row = 0; row < batch.length; row++) {
      const value = read(row)
      const key = value === null ? null : Object.is(value, -0) ? '-0' : datumKey(value)
      const split = splits[groupOf[row]!]!
      let group = split.get(key)
      if (group === undefined) {
        group = groupCount++
        split.set(key, group)
      }
      groupOf[row] = group
    }
  }

  const sizes = new Int32Array(groupCount)
  for (const group of groupOf) sizes[group]!++
  const members = Array.from(sizes, (size) => new Int32Array(size))
  for (let row = batch.length - 1; row >= 0; row--) members[groupOf[row]!]![--sizes[groupOf[row]!]!] = row

  return members.map((rows) => ({
    rows,
    partition: partitioning.fields.map((field, index) => ownValue(field, readers[index]!(rows[0]!))),
  }))
}

/** A value that outlives its batch, and that a manifest can hold. */
function ownValue({ type, name }: Field<PrimitiveType>, value: Datum | null): Datum | null {
  if (value instanceof Uint8Array) return new Uint8Array(value)
  if (value === null || (type.kind !== 'decimal' && type.kind !== 'int')) return value
  // Truncating -9.9 gives -10.0. Its bytes may fit, but Trino cannot read a table that has the extra digit.
  const [least, greatest] = rangeOf(type)
  if (BigInt(value) >= least && BigInt(value) <= greatest) return value
  throw new FirnlakeError(
    'VALUE_OUT_OF_RANGE',
    `A row's value for the partition field ${show(name)}, ${formatDatum(type, value)}, is too large to record. Correct the row, or choose a coarser transform.`,
    { column: name },
  )
}
