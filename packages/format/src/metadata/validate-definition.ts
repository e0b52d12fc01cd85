import { invalidArgument, show } from '@firnlake/model/errors'
import { canPromote } from '@firnlake/model/evolution/column-edits'
import { validateSchema } from '@firnlake/model/evolution/validate-schema'
import {
  FIRST_PARTITION_FIELD_ID,
  type PartitionField,
  type PartitionSpec,
} from '@firnlake/model/partition/partition-spec'
import { validatePartitionFields } from '@firnlake/model/partition/partition-terms'
import type { SortOrder } from '@firnlake/model/partition/sort-order'
import { canTransform, transformName } from '@firnlake/model/partition/transform'
import { columnsById, listColumns } from '@firnlake/model/schema/columns'
import { isPrimitive, type Schema, typeName } from '@firnlake/model/schema/types'
import {
  currentSchema,
  defaultSortOrder,
  partitioningOf,
  schemasByRecency,
  type TableMetadata,
} from '../metadata/table-metadata.js'

/** Higher ids are kept for metadata columns. */
const MAX_FIELD_ID = 2_147_483_447

/** Whether Iceberg Java could read a number as an `int`. */
export function isInt32(value: number): boolean {
  return (value | 0) === value
}

/** Refuses a schema that some engine could not use. */
export function checkSchema(schema: Schema, lastColumnId: number | undefined, formatVersion: number): void {
  validateSchema(schema, formatVersion)
  if ([...columnsById(schema).keys(), lastColumnId ?? 0].some((id) => id < 0 || id > MAX_FIELD_ID))
    throw invalidArgument(`Field ids run from 0 to ${MAX_FIELD_ID}.`)
}

/** Refuses a new spec that does not fit the current schema, or the table's other specs. */
export function checkSpec({ fields }: PartitionSpec, metadata: TableMetadata): void {
  checkPartitionFields(fields, metadata)
  const earlier = metadata.partitionSpecs.flatMap((spec) => spec.fields)
  for (const [index, field] of fields.entries()) {
    const { fieldId, sourceId, name } = field
    const invalid = (problem: string): Error =>
      invalidArgument(`The partition field ${show(name)} ${problem}.`)
    if (
      name === '' ||
      fieldId < 0 ||
      !isInt32(fieldId) ||
      fields.findIndex((each) => each.fieldId === fieldId) < index
    )
      throw invalid('needs a name and an id of its own')
    if (metadata.formatVersion === 1 && fieldId !== FIRST_PARTITION_FIELD_ID + index)
      throw invalid(
        `must have the id ${FIRST_PARTITION_FIELD_ID + index}, since format version 1 goes by position`,
      )
    const differs = (other: PartitionField): boolean =>
      other.sourceId !== sourceId ||
      (![other, field].some(({ transform }) => transform.kind === 'void') &&
        transformName(other.transform) !== transformName(field.transform))
    if (earlier.some((other) => other.fieldId === fieldId && differs(other)))
      throw invalid(`has the id ${fieldId}, which means something else in an earlier spec`)
  }
}

/** Refuses an order that does not fit the current schema. */
export function checkSortKeys({ fields }: SortOrder, metadata: TableMetadata): void {
  for (const key of fields) checkSource('A sort key', key, metadata)
}

function checkPartitionFields(fields: readonly PartitionField[], metadata: TableMetadata): void {
  for (const field of fields) checkSource(`The partition field ${show(field.name)}`, field, metadata)
  if (fields.length > 0) validatePartitionFields(fields, currentSchema(metadata))
}

function checkSource(
  what: string,
  { sourceId, transform }: Pick<PartitionField, 'sourceId' | 'transform'>,
  metadata: TableMetadata,
): void {
  const schema: Schema | undefined = currentSchema(metadata)
  if (!schema) throw invalidArgument(`${what} comes before the table has a current schema.`)
  if (transform.kind === 'void' && sourceId !== undefined && isInt32(sourceId)) return
  const column = columnsById(schema).get(sourceId ?? -1)
  if (!column)
    throw invalidArgument(`${what} comes from the field ${sourceId}, which the current schema lacks.`)
  if (column.repeated || !canTransform(transform, column.field.type))
    throw invalidArgument(
      `${what} cannot apply ${show(transformName(transform))} to the column ${show(column.name)}.`,
    )
}

/** Refuses a commit that leaves the schema, the partitioning and the order at odds. What it did not touch is not judged. */
export function checkDefinition(before: TableMetadata, after: TableMetadata): void {
  if (!currentSchema(after) || !after.partitionSpecs.some(({ specId }) => specId === after.defaultSpecId))
    throw invalidArgument('A table needs a current schema and a default partition spec.')
  if (
    !after.sortOrders.some(({ orderId }) => orderId === after.defaultSortOrderId) &&
    after.defaultSortOrderId !== 0
  )
    throw invalidArgument('A table needs a default sort order.')
  const parts = ['formatVersion', 'currentSchemaId', 'defaultSpecId', 'defaultSortOrderId'] as const
  if (parts.every((part) => before[part] === after[part])) return
  validateSchema(currentSchema(after), after.formatVersion)
  checkPartitionFields(partitioningOf(after).spec.fields, after)
  checkSortKeys(defaultSortOrder(after), after)
}

/** Refuses a current schema in which the rows that the table holds could not be read. */
export function checkEvolution(before: TableMetadata, after: TableMetadata): void {
  const earlier = schemasByRecency(before).map(columnsById)
  for (const { field, path, name } of listColumns(currentSchema(after).fields)) {
    const old = earlier.find((columns) => columns.has(field.id))?.get(field.id)?.field
    if (old) {
      const fits = isPrimitive(old.type)
        ? canPromote(old.type, field.type, after.formatVersion)
        : old.type.kind === field.type.kind
      if (!fits)
        throw invalidArgument(
          `The column ${show(name)} cannot change from ${typeName(old.type)} to ${typeName(field.type)}.`,
        )
      continue
    }
    const isInOldRows = path.slice(0, -1).every(({ id }) => earlier[0]!.has(id))
    if (isInOldRows && field.required && field.initialDefault === undefined)
      throw invalidArgument(
        `The new column ${show(name)} is required, but the table's rows lack it. Make it optional.`,
      )
  }
}

/** The schemas that must stay, since the partition values of a dropped column take their type from them. */
export function sourceSchemas(metadata: TableMetadata): Set<number> {
  const schemas = schemasByRecency(metadata).filter(Boolean)
  const sources = metadata.partitionSpecs.flatMap(({ fields }) => fields.map(({ sourceId = -1 }) => sourceId))
  return new Set(
    sources.flatMap((id) => schemas.find((schema) => columnsById(schema).has(id))?.schemaId ?? []),
  )
}
