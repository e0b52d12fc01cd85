import type { ColumnMatching } from '@firnlake/data/read/file-request'
import { hasCode, show } from '@firnlake/model/errors'
import { FIRST_PARTITION_FIELD_ID, type Partitioning } from '@firnlake/model/partition/partition-spec'
import { type Column, columnsById, findColumn } from '@firnlake/model/schema/columns'
import type { NameMapping } from '@firnlake/model/schema/name-mapping'
import {
  childrenOf,
  type Field,
  isPrimitive,
  type PrimitiveType,
  type Schema,
} from '@firnlake/model/schema/types'
import type { Metadata, Protocol } from '../protocol/actions.js'
import { damagedLog, type LogPlace, logPath } from '../protocol/log-files.js'
import { type ColumnFacts, readDeltaSchema } from './schema-reader.js'
import { type Configuration, deltaSettings, MAX_COLUMN_ID, STATS_COLUMNS } from './settings.js'
import { mapsColumns, requireReadable, unsupported } from './table-features.js'
import { isWidening, typeChangesOf } from './type-widening.js'

/** The two actions that define a table. */
export interface DefiningActions {
  readonly protocol: Protocol
  readonly metadata: Metadata
}

/** A column that can have statistics. */
export interface StatsColumn {
  readonly field: Field<PrimitiveType>
  readonly physicalPath: readonly string[]
  readonly wasFloat: boolean
}

/** A table's `metaData`, worked out into what reading and writing its files takes. */
export interface Definition extends Required<ColumnMatching> {
  readonly schema: Schema
  readonly facts: ReadonlyMap<number, ColumnFacts>
  readonly lastColumnId: number
  readonly mappingMode: 'none' | 'name' | 'id'
  readonly configuration: Configuration
  readonly partitioning: Partitioning
  /** The name of each partition column in `partitionValues`. */
  readonly partitionKeys: readonly string[]
  readonly statsColumns: readonly StatsColumn[]
  /** Those for which new files get statistics. */
  readonly indexedColumns: readonly StatsColumn[]
}

const definitions = new WeakMap<Metadata, Definition & Pick<DefiningActions, 'protocol'>>()

/** Raises `UNSUPPORTED_FEATURE` for a table that we cannot read. */
export function definitionOf(
  place: Pick<LogPlace, 'name' | 'location'>,
  { protocol, metadata }: DefiningActions,
): Definition {
  const known = definitions.get(metadata)
  if (known?.protocol === protocol) return known
  requireReadable(place.name, protocol)
  if (metadata.format.provider.toLowerCase() !== 'parquet')
    throw unsupported(place.name, 'read', `data files in ${show(metadata.format.provider)} format`)
  let definition: Definition
  try {
    definition = define(
      metadata,
      mapsColumns(protocol) ? deltaSettings.mappingMode(metadata.configuration) : 'none',
    )
  } catch (cause) {
    throw hasCode(cause, 'INVALID_SCHEMA') ? cause : damagedLog(place, logPath(place), cause)
  }
  for (const [id, facts] of definition.facts) {
    const change = typeChangesOf(facts).find((each) => !isWidening(each))
    const column = columnsById(definition.schema).get(id)!.name
    if (change)
      throw unsupported(
        place.name,
        'read',
        `column ${show(column)} to change from ${change.fromType} to ${change.toType}`,
      )
  }
  const kept = Object.assign(definition, { protocol })
  definitions.set(metadata, kept)
  return kept
}

function define(
  { schemaString, partitionColumns, configuration }: Metadata,
  mappingMode: Definition['mappingMode'],
): Definition {
  const isMapped = mappingMode !== 'none'
  const { fields, facts, lastColumnId } = readDeltaSchema(
    schemaString,
    isMapped,
    (isMapped && Number(configuration[MAX_COLUMN_ID])) || 0,
  )
  const schema = { schemaId: 0, fields }
  const physicalName = ({ id }: Field): string => facts.get(id)!.physicalName
  const sources = partitionColumns.map((name) => {
    const field = findColumn(schema, [name])?.field
    if (field && isPrimitive(field.type)) return field as Field<PrimitiveType>
    throw new Error(`it is partitioned by ${show(name)}, which is no column of a simple type`)
  })
  const mappingOf = (level: readonly Field[]): NameMapping =>
    level.map((field) => ({
      id: field.id,
      names: [physicalName(field)],
      fields: mappingOf(childrenOf(field.type)),
    }))

  const leaves = [...columnsById(schema).values()].filter(
    ({ field, repeated }) =>
      !repeated && field.type.kind !== 'struct' && !sources.some(({ id }) => id === field.id),
  )
  const statsColumnsAmong = (columns: readonly Column[]): StatsColumn[] =>
    columns
      .filter(({ field }) => isPrimitive(field.type) && field.type.kind !== 'unknown')
      .map(({ field, path }) => ({
        field: field as Field<PrimitiveType>,
        physicalPath: path.map(physicalName),
        wasFloat: typeChangesOf(facts.get(field.id)!).some(({ fromType }) => fromType === 'float'),
      }))
  let indexed: StatsColumn[] | undefined
  return {
    schema,
    facts,
    lastColumnId,
    mappingMode,
    configuration,
    // A partition column's value comes from the log, whether or not the file has it too.
    nameMapping: mappingOf(fields.filter((field) => !sources.some(({ id }) => id === field.id))),
    matchesByName: mappingMode !== 'id',
    partitioning: identityPartitioning(sources),
    partitionKeys: sources.map(physicalName),
    statsColumns: statsColumnsAmong(leaves),
    // A setting that only writers need must not fail a read.
    get indexedColumns() {
      indexed ??= statsColumnsAmong(indexedAmong(leaves, configuration))
      return indexed
    },
  }
}

function identityPartitioning(sources: readonly Field<PrimitiveType>[]): Partitioning {
  const fields = sources.map(({ name, type }, index) => ({
    id: FIRST_PARTITION_FIELD_ID + index,
    name,
    required: false,
    type,
  }))
  const specFields = fields.map(({ id, name }, index) => ({
    sourceId: sources[index]!.id,
    fieldId: id,
    name,
    transform: { kind: 'identity' } as const,
  }))
  return { spec: { specId: 0, fields: specFields }, fields }
}

/** The names in a property's list of columns, in lower case. Backticks may quote any part of one. */
export function listedNames(list: string): string[] {
  return (list.match(/(?:`[^`]*`|[^,])+/g) ?? []).map((name) => name.trim().replaceAll('`', '').toLowerCase())
}

function indexedAmong(leaves: readonly Column[], configuration: Configuration): Column[] {
  const listed = configuration[STATS_COLUMNS]
  if (listed === undefined) return leaves.slice(0, deltaSettings.indexedColumnCount(configuration))
  const names = listedNames(listed)
  return leaves.filter(({ name }) => names.some((each) => `${name.toLowerCase()}.`.startsWith(`${each}.`)))
}
