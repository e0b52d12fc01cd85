import type { ManifestFile, PartitionSummary } from '@firnlake/format/manifest/manifest-file'
import { mightMatch, type ValueRange } from '@firnlake/model/expression/might-match'
import type { Predicate } from '@firnlake/model/expression/predicate'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import type { PrimitiveType } from '@firnlake/model/schema/types'
import { datumFromBytes } from '@firnlake/model/values/binary-value'
import { uuidBounds } from '@firnlake/model/values/uuid-order'

/**
 * Whether a manifest might list a file that passes a filter on partition values. It needs only the partition
 * summaries in the manifest list, so a pruned manifest is never opened. Iceberg Java calls this `ManifestEvaluator`.
 * https://iceberg.apache.org/spec/#scan-planning
 */
export function manifestMightMatch(
  { partitions }: ManifestFile,
  partitionFilter: Predicate,
  { fields }: Partitioning,
): boolean {
  return mightMatch(partitionFilter, (field) => {
    const position = fields.findIndex(({ id }) => id === field.id)
    const summary = partitions?.[position]
    return summary && rangeInSummary(summary, fields[position]!.type)
  })
}

function rangeInSummary(
  { containsNull, containsNaN, lowerBound, upperBound }: PartitionSummary,
  type: PrimitiveType,
): ValueRange {
  const [lower, upper] = [lowerBound, upperBound].map((bound) => bound && datumFromBytes(type, bound))
  return {
    ...(type.kind === 'uuid' ? uuidBounds(lower, upper, false) : { lower, upper }),
    mayHaveNull: containsNull,
    mayHaveNaN: containsNaN ?? true,
    // Without bounds every value is null or NaN, unless the writer simply left the bounds out.
    mayHaveValue: lowerBound !== undefined || !(containsNull || containsNaN),
  }
}
