import type { ColumnMatching } from '@firnlake/data/read/file-request'
import { groupBy } from '@firnlake/model/collections'
import { hasCode, show } from '@firnlake/model/errors'
import {
  bindPartitioning,
  FIRST_PARTITION_FIELD_ID,
  type Partitioning,
} from '@firnlake/model/partition/partition-spec'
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
import { type ColumnFacts, type DeltaSchema, readDeltaSchema } from './schema-reader.js'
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

/** A table's `protocol` and `metaData`, parsed into what is needed to read and write its files. */
export interface Definition extends Required<ColumnMatching> {
  readonly protocol: Protocol
  readonly schema: Schema
  readonly facts: ReadonlyMap<number, ColumnFacts>
  readonly lastColumnId: number
  readonly mappingMode: 'none' | 'name' | 'id'
  readonly configuration: Configuration
  readonly partitioning: Partitioning
  /** The name of each partition column in `partitionValues`. */
  readonly partitionKeys: readonly string[]
  readonly statsColumns: readonly StatsColumn[]
  /** The columns for which new files get statistics. */
  readonly indexedColumns: readonly StatsColumn[]
}

const definitions = new WeakMap<Metadata, Definition>()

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
    definition = define({ protocol, metadata })
  } catch (cause) {
    throw hasCode(cause, 'INVALID_SCHEMA') ? cause : damagedLog(place, logPath(place), cause)
  }
  for (const [id, facts] of definition.facts) {
    const change = typeChangesOf(facts).find((each) => !isWidening(each))
    if (!change) continue
    const column = `column ${show(columnsById(definition.schema).get(id)!.name)}`
    throw unsupported(place.name, 'read', `${column} to change from ${change.fromType} to ${change.toType}`)
  }
  definitions.set(metadata, definition)
  return definition
}

/** Parses a definition, without checks. `columns` stand in for those of its schema. */
export function define({ protocol, metadata }: DefiningActions, columns?: DeltaSchema): Definition {
  const { schemaString, partitionColumns, configuration } = metadata
  const mappingMode = mapsColumns(protocol) ? deltaSettings.mappingMode(configuration) : 'none'
  const isMapped = mappingMode !== 'none'
  const { fields, facts, lastColumnId } =
    columns ??
    readDeltaSchema(schemaString, isMapped, (isMapped && Number(configuration[MAX_COLUMN_ID])) || 0)
  const schema = { schemaId: 0, fields }
  const physicalName = ({ id }: Field): string => facts.get(id)!.physicalName
  const sources = partitionColumns.map((name) => {
    const field = findColumn(schema, [name])?.field
    if (field && isPrimitive(field.type)) return field
    throw new Error(`it is partitioned by ${show(name)}, which is no column of a simple type`)
  })
  const partitionFields = sources.map(({ id, name }, index) => ({
    sourceId: id,
    fieldId: FIRST_PARTITION_FIELD_ID + index,
    name,
    transform: { kind: 'identity' } as const,
  }))
  const mappingOf = (level: readonly Field[]): NameMapping =>
    level.map((field) => ({
      id: field.id,
      names: [physicalName(field)],
      fields: mappingOf(childrenOf(field.type)),
    }))

  const leaves = [...columnsById(schema).values()].filter(
    ({ field, repeated }) => !repeated && field.type.kind !== 'struct' && !sources.includes(field),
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
    protocol,
    schema,
    facts,
    lastColumnId,
    mappingMode,
    configuration,
    // A partition column's value comes from the log, whether or not the file has it too.
    nameMapping: mappingOf(fields.filter((field) => !sources.includes(field))),
    matchesByName: mappingMode !== 'id',
    rebasesCalendar: true,
    partitioning: bindPartitioning({ specId: 0, fields: partitionFields }, [schema]),
    partitionKeys: sources.map(physicalName),
    statsColumns: statsColumnsAmong(leaves),
    // A setting that only writers need must not fail a read.
    get indexedColumns() {
      indexed ??= statsColumnsAmong(indexedAmong(leaves, configuration))
      return indexed
    },
  }
}

/** The members of one level of a schema, in order. */
export type Members<Value> = readonly (readonly [name: string, value: Value | undefined])[]

/** Builds a tree in the shape of the schema, as statistics have: `leaf` for each column, `branch` for each struct. */
export function mirrorSchema<Node>(
  columns: readonly StatsColumn[],
  branch: (members: Members<Node>) => Node | undefined,
  leaf: (column: StatsColumn) => Node | undefined,
  depth = 0,
): Node | undefined {
  const nodeOf = (group: StatsColumn[]): Node | undefined =>
    group[0]!.physicalPath.length > depth + 1 ? mirrorSchema(group, branch, leaf, depth + 1) : leaf(group[0]!)
  const groups = groupBy(columns, ({ physicalPath }) => physicalPath[depth]!)
  return branch(Array.from(groups, ([name, group]) => [name, nodeOf(group)]))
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
