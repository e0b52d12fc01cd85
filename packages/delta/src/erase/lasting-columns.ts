import type { ColumnMatching } from '@firnlake/data/read/file-request'
import { getOrCreate } from '@firnlake/model/collections'
import { bindPartitioning } from '@firnlake/model/partition/partition-spec'
import { columnsById, withMissingFields } from '@firnlake/model/schema/columns'
import type { NameMapping } from '@firnlake/model/schema/name-mapping'
import {
  childrenOf,
  type Field,
  isPrimitive,
  type PrimitiveType,
  type Schema,
  typeName,
  withChildren,
} from '@firnlake/model/schema/types'
import type { LogPlace } from '../protocol/log-files.js'
import { type DefiningActions, type Definition, define, definitionOf } from '../table/definition.js'
import { type ColumnFacts, PLAIN_TYPES } from '../table/schema-reader.js'
import { isWidening } from '../table/type-widening.js'

/**
 * All the columns that a table has had, each with one id throughout, as in Iceberg. Otherwise ids go by position. A
 * column lasts as long as files store it under one name, and in a type that can be read as its latest.
 */
export class LastingColumns {
  readonly latest: DefiningActions
  /** Newest first. */
  readonly schemas: readonly Schema[]
  /** Every column, with its latest type. */
  readonly #all: Schema
  readonly #definitions = new Map<DefiningActions, Definition>()
  readonly #widened = new Map<DefiningActions, Definition>()
  /** By their parent's id and their name in files. */
  readonly #known = new Map<string, Field[]>()
  readonly #storedNames = new Map<number, string>()
  #lastColumnId: number

  constructor(place: LogPlace, oldestFirst: readonly DefiningActions[]) {
    this.latest = oldestFirst.at(-1)!
    this.#lastColumnId = oldestFirst.reduce(
      (most, each) => Math.max(most, definitionOf(place, each).lastColumnId),
      0,
    )
    for (const table of oldestFirst.toReversed())
      this.#definitions.set(table, this.#renumbered(table, definitionOf(place, table)))
    this.schemas = Array.from(this.#definitions.values(), ({ schema }) => schema)
    this.#all = { schemaId: 0, fields: this.schemas.map(({ fields }) => fields).reduce(withMissingFields) }
  }

  /** One of the definitions, with the lasting ids. */
  definitionOf(table: DefiningActions): Definition {
    return this.#definitions.get(table)!
  }

  /** The same, but it reads statistics and partition values in the columns' latest types, as a condition has them. */
  widenedOf(table: DefiningActions): Definition {
    return getOrCreate(this.#widened, table, () => {
      const own = this.definitionOf(table)
      const statsColumns = own.statsColumns.map((column) => ({
        ...column,
        field: columnsById(this.#all).get(column.field.id)!.field as Field<PrimitiveType>,
        wasFloat: column.wasFloat || column.field.type.kind === 'float',
      }))
      return { ...own, statsColumns, partitioning: bindPartitioning(own.partitioning.spec, [this.#all]) }
    })
  }

  /** How to find columns in the files of a definition. A file may also have columns that only other definitions show. */
  matchingOf(table: DefiningActions, { withPartitionColumns = false } = {}): Required<ColumnMatching> {
    const { schema, matchesByName, rebasesCalendar, partitionKeys } = this.definitionOf(table)
    const mappingOf = (level: readonly Field[]): NameMapping =>
      level.map(({ id, type }) => ({
        id,
        names: [this.#storedNames.get(id)!],
        fields: mappingOf(childrenOf(type)),
      }))
    const nameMapping = mappingOf(withMissingFields(schema.fields, this.#all.fields)).filter(
      ({ names }) => withPartitionColumns || !partitionKeys.includes(names[0]!),
    )
    return { nameMapping, matchesByName, rebasesCalendar }
  }

  #renumbered(table: DefiningActions, own: Definition): Definition {
    const facts = new Map<number, ColumnFacts>()
    let keepsIds = true
    const renumber = (fields: readonly Field[], parentId: number): Field[] =>
      fields.map((field) => {
        const ownFacts = own.facts.get(field.id)!
        const id = this.#idOf(field, parentId, ownFacts.physicalName)
        facts.set(id, ownFacts)
        keepsIds &&= id === field.id || !ownFacts.json
        const { type } = field
        return {
          ...field,
          id,
          type: isPrimitive(type) ? type : withChildren(type, renumber(childrenOf(type), id)),
        }
      })
    const definition = define(table, {
      fields: renumber(own.schema.fields, 0),
      facts,
      lastColumnId: this.#lastColumnId,
    })
    // Its files bear the ids that it had.
    return keepsIds ? definition : { ...definition, matchesByName: true }
  }

  #idOf(field: Field, parentId: number, storedName: string): number {
    const namesakes = getOrCreate(this.#known, `${parentId} ${storedName.toLowerCase()}`, () => [])
    const later = namesakes.find((each) =>
      isWidening({ fromType: typeNameOf(field), toType: typeNameOf(each) }),
    )
    if (later) return later.id
    const id = this.#storedNames.has(field.id) ? ++this.#lastColumnId : field.id
    namesakes.push({ ...field, id })
    this.#storedNames.set(id, storedName)
    return id
  }
}

function typeNameOf({ type }: Field): string {
  const plain = [...PLAIN_TYPES].find(([, kind]) => kind === type.kind)?.[0]
  return plain ?? (type.kind === 'decimal' ? typeName(type) : type.kind)
}
