import { legalName } from '@firnlake/model/avro/avro-schema'
import { show } from '@firnlake/model/errors'
import { rejectColumn } from '@firnlake/model/evolution/validate-schema'
import { stringifyJson } from '@firnlake/model/json'
import { type Column, columnsById } from '@firnlake/model/schema/columns'
import { METADATA_COLUMNS } from '@firnlake/model/schema/metadata-columns'
import { type Field, isFloating, isPrimitive, type Schema } from '@firnlake/model/schema/types'
import type { TableMetadata } from './table-metadata.js'

/** https://iceberg.apache.org/spec/#reserved-field-ids */
const RESERVED_NAMES = [...METADATA_COLUMNS.map(({ name }) => name), '_deleted', '_spec_id', '_partition']

/**
 * Refuses the names, types and defaults with which Iceberg Java could not use a table. A column that has one
 * already keeps it, so that the rest of its table can still change.
 */
export function validateNewColumns({ schemas, formatVersion }: TableMetadata, schema: Schema): void {
  const byAvroName = new Map<string, Column>()
  for (const column of columnsById(schema).values()) {
    const { field, path } = column
    const isNew = (aspect: (field: Field) => string, { id } = field): boolean =>
      !schemas.some((known) => {
        const old = columnsById(known).get(id)
        return old && aspect(old.field) === aspect(columnsById(schema).get(id)!.field)
      })
    const nameOf = ({ name }: Field): string => name

    if (path.length === 1 && RESERVED_NAMES.includes(field.name) && isNew(nameOf))
      rejectColumn(column, 'has the name of a metadata column, so Spark could not read it. Rename it')
    const key = `${path.at(-2)?.id} ${legalName(field.name)}`
    const twin = byAvroName.get(key)
    if (twin && (isNew(nameOf) || isNew(nameOf, twin.field)))
      rejectColumn(
        column,
        `is what Spark calls ${show(twin.name)} in its files, or the reverse. Rename one of them`,
      )
    byAvroName.set(key, column)

    if (field.type.kind === 'opaque' && formatVersion < 3 && isNew(({ type }) => type.kind))
      rejectColumn(column, `has the type ${field.type.name}, which needs format version 3`)
    for (const use of ['initialDefault', 'writeDefault'] as const) {
      const problem = defaultProblem(field, use, formatVersion)
      if (problem && isNew((each) => stringifyJson(each[use] ?? null))) rejectColumn(column, problem)
    }
  }
}

function defaultProblem(
  field: Field,
  use: 'initialDefault' | 'writeDefault',
  formatVersion: number,
): string | undefined {
  const value = field[use]
  if (value === undefined) return undefined
  if (!isPrimitive(field.type))
    return 'has a default, which Spark can load only for a primitive type. Leave it out'
  if (isFloating(field.type) && !Number.isFinite(Number(value)))
    return `has the default ${value}, with which Spark could not load the table. Choose a finite number, or fill the column with an update`
  if (use === 'initialDefault' && formatVersion < 3)
    return "has a default, which needs format version 3. Create the table with the property 'format-version': '3', or upgrade it"
  return undefined
}
