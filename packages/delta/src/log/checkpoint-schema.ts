import { toRowValue } from '@firnlake/data/arrow/row-reader'
import { withIdsAfter } from '@firnlake/model/schema/columns'
import { childrenOf, type Field, type Type } from '@firnlake/model/schema/types'
import { partitionReader } from '../files/partition-values.js'
import { boundIn, countIn, memberAt, parseStats } from '../files/read-stats.js'
import type { Add } from '../protocol/actions.js'
import { type Definition, type Members, mirrorSchema } from '../table/definition.js'

// The columns of a checkpoint: https://github.com/delta-io/delta/blob/master/PROTOCOL.md#checkpoint-schema

type TypesByName = Record<string, Type | undefined>

const optional = (name: string, type: Type): Field => ({ id: 0, name, required: false, type })
const struct = (types: TypesByName): Type | undefined => structOf(Object.entries(types))
const record = (values: object): object | undefined => recordOf(Object.entries(values))

const TEXT: Type = { kind: 'string' }
const INT: Type = { kind: 'int' }
const LONG: Type = { kind: 'long' }
const FLAG: Type = { kind: 'boolean' }
const TEXT_LIST: Type = { kind: 'list', element: optional('element', TEXT) }
const TEXT_MAP: Type = {
  kind: 'map',
  key: { ...optional('key', TEXT), required: true },
  value: optional('value', TEXT),
}
const VECTOR = { storageType: TEXT, pathOrInlineDv: TEXT, offset: INT, sizeInBytes: INT, cardinality: LONG }
const FILE = {
  path: TEXT,
  partitionValues: TEXT_MAP,
  size: LONG,
  dataChange: FLAG,
  deletionVector: struct(VECTOR),
}

/** A checkpoint's columns, one for each kind of action. `parsed` are the types from `parsedColumns`. */
export function checkpointFields(hasJsonStats: boolean, parsed: TypesByName | undefined): Field[] {
  const stats = hasJsonStats ? TEXT : undefined
  const row = struct({
    txn: struct({ appId: TEXT, version: LONG, lastUpdated: LONG }),
    add: struct({ ...FILE, modificationTime: LONG, tags: TEXT_MAP, stats, ...parsed }),
    remove: struct({ ...FILE, deletionTimestamp: LONG, extendedFileMetadata: FLAG }),
    metaData: struct({
      id: TEXT,
      name: TEXT,
      description: TEXT,
      format: struct({ provider: TEXT, options: TEXT_MAP }),
      schemaString: TEXT,
      partitionColumns: TEXT_LIST,
      createdTime: LONG,
      configuration: TEXT_MAP,
    }),
    protocol: struct({
      minReaderVersion: INT,
      minWriterVersion: INT,
      readerFeatures: TEXT_LIST,
      writerFeatures: TEXT_LIST,
    }),
    domainMetadata: struct({ domain: TEXT, configuration: TEXT, removed: FLAG }),
  })
  return withIdsAfter(0, childrenOf(row!))
}

/** `stats_parsed` and `partitionValues_parsed`, which an `add` has if the table wants statistics as structs. */
export function parsedColumns(definition: Definition): {
  types: TypesByName
  valuesOf(add: Add): object | undefined
} {
  const { indexedColumns, partitioning, partitionKeys } = definition
  const bounded = indexedColumns.filter(({ field }) => !['binary', 'boolean'].includes(field.type.kind))
  const boundsType = mirrorSchema(bounded, structOf, ({ field }) => field.type)
  const partitionOf = partitionReader(definition)
  const boundsIn = (statistic: unknown): unknown =>
    mirrorSchema<unknown>(bounded, recordOf, (column) =>
      toRowValue(column.field.type, boundIn(column.field.type, memberAt(statistic, column)) ?? null),
    )
  return {
    types: {
      stats_parsed: struct({
        numRecords: LONG,
        minValues: boundsType,
        maxValues: boundsType,
        nullCount: mirrorSchema(indexedColumns, structOf, () => LONG),
        tightBounds: FLAG,
      }),
      partitionValues_parsed: structOf(partitioning.fields.map(({ type }, at) => [partitionKeys[at]!, type])),
    },
    valuesOf(add) {
      const { numRecords, minValues, maxValues, nullCount, tightBounds } = parseStats(add)
      const partition = partitionOf(add.partitionValues)
      return record({
        stats_parsed: record({
          numRecords: countIn(numRecords),
          minValues: boundsIn(minValues),
          maxValues: boundsIn(maxValues),
          nullCount: mirrorSchema<unknown>(indexedColumns, recordOf, (at) =>
            countIn(memberAt(nullCount, at)),
          ),
          tightBounds: typeof tightBounds === 'boolean' ? tightBounds : undefined,
        }),
        partitionValues_parsed: recordOf(
          partitioning.fields.map(({ type }, at) => [
            partitionKeys[at]!,
            toRowValue(type, partition[at] ?? null),
          ]),
        ),
      })
    },
  }
}

/** `undefined` if no member has a type, since Parquet has no struct without fields. */
function structOf(members: Members<Type>): Type | undefined {
  const fields = members.flatMap(([name, type]) => (type ? optional(name, type) : []))
  return fields.length > 0 ? { kind: 'struct', fields } : undefined
}

function recordOf(members: Members<unknown>): object | undefined {
  const present = members.filter(([, value]) => value !== undefined)
  return present.length > 0 ? Object.fromEntries(present) : undefined
}
