import { stringifyJson } from '@firnlake/model/json'
import { type PartitionSpec, partitionSpecToJson } from '@firnlake/model/partition/partition-spec'
import { type SortOrder, sortOrderToJson } from '@firnlake/model/partition/sort-order'
import { schemaToJson } from '@firnlake/model/schema/schema-json'
import type { Schema } from '@firnlake/model/schema/types'

// A table lists each schema, partition spec and sort order once, and returns to an earlier one by its id.

/** Text that is equal for two schemas if only their ids differ. */
export function schemaFingerprint({ fields, identifierFieldIds = [] }: Schema): string {
  const sorted = identifierFieldIds.toSorted((a, b) => a - b)
  return stringifyJson(schemaToJson({ schemaId: 0, fields, identifierFieldIds: sorted }))
}

/** Text that is equal for two partition specs if only their ids differ. */
export function specFingerprint(spec: PartitionSpec): string {
  return stringifyJson(partitionSpecToJson(spec).fields)
}

/** Text that is equal for two sort orders if only their ids differ. */
export function sortOrderFingerprint(order: SortOrder): string {
  return stringifyJson(sortOrderToJson(order).fields ?? null)
}
