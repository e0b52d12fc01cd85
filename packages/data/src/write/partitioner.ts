import { FirnlakeError, show } from '@firnlake/model/errors'
import type { DatumReader } from '@firnlake/model/expression/scalar'
import type { Partition, PartitionField, Partitioning } from '@firnlake/model/partition/partition-spec'
import { transformedColumn } from '@firnlake/model/partition/transformed-column'
import type { Field, PrimitiveType } from '@firnlake/model/schema/types'
import { type Datum, datumKey, rangeOf } from '@firnlake/model/values/datum'
import { formatDatum } from '@firnlake/model/values/json-value'
import { BATCH_ROWS, type Batch } from '../arrow/column.js'
import { fieldReader } from '../arrow/datum-reader.js'
import { stepOf } from '../arrow/steps.js'

/** The rows of a batch that share a partition. */
interface PartitionGroup {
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
export async function groupByPartition(
  batch: Batch,
  fields: readonly Field[],
  partitioning: Partitioning,
): Promise<PartitionGroup[]> {
  const readers = partitioning.spec.fields.map((field) => transformedReader(batch, fields, field))
  const groupOf = new Int32Array(batch.length)
  let groupCount = 1

  // Each field in turn splits the groups so far, which needs no key string for each row.
  for (const read of readers) {
    const splits: Splits = { groups: Array.from({ length: groupCount }, () => new Map()), count: 0 }
    for (let start = 0; start < batch.length; start += BATCH_ROWS)
      await stepOf(batch.length, () => splitGroups(groupOf, start, read, splits))
    groupCount = splits.count
  }

  const sizes = new Int32Array(groupCount)
  for (let row = 0; row < batch.length; row++) sizes[groupOf[row]!]!++
  const members = Array.from(sizes, (size) => new Int32Array(size))
  for (let row = batch.length - 1; row >= 0; row--) members[groupOf[row]!]![--sizes[groupOf[row]!]!] = row

  return members.map((rows) => ({
    rows,
    partition: partitioning.fields.map((field, index) => ownValue(field, readers[index]!(rows[0]!))),
  }))
}

/** For each group so far, the new group of each value found in it. */
interface Splits {
  readonly groups: readonly Map<unknown, number>[]
  count: number
}

function splitGroups(groupOf: Int32Array, start: number, read: DatumReader, splits: Splits): void {
  const end = Math.min(start + BATCH_ROWS, groupOf.length)
  let [lastValue, lastParent, group]: [unknown, number, number] = [undefined, -1, -1]
  for (let row = start; row < end; row++) {
    const value = read(row)
    // Neighbouring rows mostly share a partition.
    if (groupOf[row] !== lastParent || !Object.is(value, lastValue)) {
      lastValue = value
      lastParent = groupOf[row]!
      const key = value === null ? null : Object.is(value, -0) ? '-0' : datumKey(value)
      const split = splits.groups[lastParent]!
      group = split.get(key) ?? splits.count
      if (group === splits.count) split.set(key, splits.count++)
    }
    groupOf[row] = group
  }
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
