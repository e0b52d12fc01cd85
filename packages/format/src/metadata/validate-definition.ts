import { invalidArgument, show } from '@firnlake/model/errors'
import { DATE_STAYS } from '@firnlake/model/evolution/column-edits'
import { validateSchema } from '@firnlake/model/evolution/validate-schema'
import { FIRST_PARTITION_FIELD_ID, type PartitionField } from '@firnlake/model/partition/partition-spec'
import { validatePartitionFields } from '@firnlake/model/partition/partition-terms'
import type { SortField } from '@firnlake/model/partition/sort-order'
import { canTransform, transformName } from '@firnlake/model/partition/transform'
import { columnsById, listColumns } from '@firnlake/model/schema/columns'
import { MAX_FIELD_ID } from '@firnlake/model/schema/metadata-columns'
import { canPromote, isPrimitive, type Schema, typeName } from '@firnlake/model/schema/types'
import { currentSchema, defaultSortOrder, schemasByRecency, type TableMetadata } from './table-metadata.js'
import { validateNewColumns } from './validate-new-columns.js'

// A table's definition is its schema, partition spec and sort order. Only what a commit changes is judged:
// a table that another engine partitioned by a transform unknown to us can still gain a column.

/** A partition field or a sort field: a transform of a source column. */
type DerivedField = PartitionField | SortField

/** Whether Iceberg Java could read a number as an `int`. */
export function isInt32(value: number): boolean {
  return (value | 0) === value
}

/** Refuses a new schema that some engine could not use. */
export function validateNewSchema(metadata: TableMetadata, schema: Schema, lastColumnId = 0): void {
  validateSchema(schema, metadata.formatVersion)
  validateNewColumns(metadata, schema)
  const isInUse = (id: number): boolean => metadata.schemas.some((known) => columnsById(known).has(id))
  if (
    [...columnsById(schema).keys(), lastColumnId].some((id) => (id < 0 || id > MAX_FIELD_ID) && !isInUse(id))
  )
    throw invalidArgument(`Field ids run from 0 to ${MAX_FIELD_ID}.`)
}

/**
 * Refuses the fields of a new spec unless they fit the current schema and the table's other specs.
 * https://iceberg.apache.org/spec/#partition-evolution
 */
export function validateNewSpec(metadata: TableMetadata, fields: readonly PartitionField[]): void {
  const current = defaultSpecFields(metadata) ?? []
  const added = fields.filter(
    (field) => !current.some((old) => old.name === field.name && isSameField(old, field)),
  )
  validateSources(metadata, added)
  if (fields.length > 0) validatePartitionFields(fields, currentSchema(metadata))

  const invalid = ({ name }: PartitionField, problem: string): Error =>
    invalidArgument(`The partition field ${show(name)} ${problem}.`)
  const earlier = metadata.partitionSpecs.flatMap((spec) => spec.fields)
  for (const field of added) {
    const { fieldId, name } = field
    const isShared = fields.filter((each) => each.fieldId === fieldId).length > 1
    if (name === '' || fieldId < 0 || !isInt32(fieldId) || isShared)
      throw invalid(field, 'needs a name and an id of its own')
    if (changesMeaningOfId(field, earlier))
      throw invalid(field, `has the id ${fieldId}, which means something else in an earlier spec`)
  }
  if (metadata.formatVersion > 1) return
  for (const [index, field] of fields.entries()) {
    const byPosition = FIRST_PARTITION_FIELD_ID + index
    // This differs only in a table whose ids another engine has already put out of step.
    const inStep = current[index]?.fieldId ?? metadata.lastPartitionId + 1 + index - current.length
    if (field.fieldId !== byPosition && field.fieldId !== inStep)
      throw invalid(field, `must have the id ${byPosition}, since format version 1 goes by position`)
  }
}

/** Refuses partition or sort fields whose transforms cannot be applied to the current schema's columns. */
export function validateSources(metadata: TableMetadata, fields: readonly DerivedField[]): void {
  for (const field of fields) {
    const problem = sourceProblem(metadata, field)
    if (problem)
      throw invalidArgument(
        `${'name' in field ? `The partition field ${show(field.name)}` : 'A sort key'} ${problem}.`,
      )
  }
}

/** Refuses a commit that leaves the current schema, the default spec and the default order at odds. */
export function validateDefinition(before: TableMetadata, after: TableMetadata): void {
  const [schema, partitionFields] = [currentSchema(after), defaultSpecFields(after)]
  if (!schema || !partitionFields)
    throw invalidArgument('A table needs a current schema and a default partition spec.')
  if (before.sortOrders.length === 0 && after.defaultSortOrderId < 0)
    throw invalidArgument('A table needs a default sort order.')

  const changes = (...members: (keyof TableMetadata)[]): boolean =>
    members.some((member) => before[member] !== after[member])
  if (changes('currentSchemaId', 'formatVersion')) validateSchema(schema, after.formatVersion)
  if (!changes('currentSchemaId', 'defaultSpecId', 'defaultSortOrderId')) return

  const wasUnfit = [...(defaultSpecFields(before) ?? []), ...defaultSortOrder(before).fields].filter(
    (field) => sourceProblem(before, field),
  )
  const fields = [...partitionFields, ...defaultSortOrder(after).fields]
  validateSources(
    after,
    fields.filter((field) => !wasUnfit.some((old) => isSameField(old, field))),
  )
  if (changes('defaultSpecId')) validatePartitionFields(partitionFields, schema)
}

/**
 * Why rows that were written before a commit could not be read in the schema after it, if they could not.
 * https://iceberg.apache.org/spec/#schema-evolution
 */
export function evolutionProblem(before: TableMetadata, after: TableMetadata): string | undefined {
  const earlier = schemasByRecency(before).map(columnsById)
  for (const { field, path, name } of listColumns(currentSchema(after).fields)) {
    const old = earlier.find((columns) => columns.has(field.id))?.get(field.id)?.field
    if (old) {
      const fits = isPrimitive(old.type)
        ? canPromote(old.type, field.type, 2)
        : old.type.kind === field.type.kind
      if (!fits)
        return `The column ${show(name)} cannot change from ${typeName(old.type)} to ${typeName(field.type)}.`
      continue
    }
    // A new optional struct is null in old rows, so its own fields may be required.
    const isInOldRows = path.slice(0, -1).every(({ id }) => earlier[0]!.has(id))
    if (isInOldRows && field.required && field.initialDefault === undefined)
      return `The new column ${show(name)} is required, but the table's rows lack it. Make it optional.`
  }
  return undefined
}

/** Why a commit cannot make a timestamp of a date, if it does. */
export function widenedDateProblem(before: TableMetadata, after: TableMetadata): string | undefined {
  const earlier = schemasByRecency(before).map(columnsById)
  for (const [id, { field, name }] of columnsById(currentSchema(after))) {
    const old = earlier.find((columns) => columns.has(id))?.get(id)?.field.type
    if (old && canPromote(old, field.type, 3) && !canPromote(old, field.type, 2))
      return `The column ${show(name)} cannot change from date to ${typeName(field.type)}: ${DATE_STAYS}.`
  }
  return undefined
}

/** The ids of the schemas that give partition values their types. That is an old schema for a dropped column. */
export function partitionSourceSchemas(metadata: TableMetadata): Set<number> {
  const schemas = schemasByRecency(metadata).filter(Boolean)
  const sources = metadata.partitionSpecs.flatMap(({ fields }) => fields.map(({ sourceId = -1 }) => sourceId))
  return new Set(
    sources.flatMap((id) => schemas.find((schema) => columnsById(schema).has(id))?.schemaId ?? []),
  )
}

/** A table that is being created has no default spec at first. */
function defaultSpecFields(metadata: TableMetadata): readonly PartitionField[] | undefined {
  return metadata.partitionSpecs.find(({ specId }) => specId === metadata.defaultSpecId)?.fields
}

function isSameField(a: DerivedField, b: DerivedField): boolean {
  const idOf = (field: DerivedField): number | undefined => ('fieldId' in field ? field.fieldId : undefined)
  return (
    idOf(a) === idOf(b) &&
    a.sourceId === b.sourceId &&
    transformName(a.transform) === transformName(b.transform)
  )
}

/** Engines merge all specs by field id. A `void` transform stands for a dropped field, so it agrees with any other. */
function changesMeaningOfId(field: PartitionField, earlier: readonly PartitionField[]): boolean {
  const isVoid = ({ transform }: PartitionField): boolean => transform.kind === 'void'
  const others = earlier.filter(({ fieldId }) => fieldId === field.fieldId)
  if (others.some((other) => (isVoid(field) ? other.sourceId === field.sourceId : isSameField(other, field))))
    return false
  return others.some((other) => other.sourceId !== field.sourceId || !isVoid(other))
}

function sourceProblem(metadata: TableMetadata, field: DerivedField): string | undefined {
  const { sourceId, transform } = field
  const schema: Schema | undefined = currentSchema(metadata)
  if (!schema) return 'comes before the table has a current schema'
  const isDropped = 'fieldId' in field && transform.kind === 'void'
  if (isDropped && sourceId !== undefined && isInt32(sourceId)) return undefined
  const column = columnsById(schema).get(sourceId ?? -1)
  if (!column) return `comes from the field ${sourceId}, which the current schema lacks`
  if (column.repeated || !canTransform(transform, column.field.type))
    return `cannot apply ${show(transformName(transform))} to the column ${show(column.name)}`
  return undefined
}
