import type { DuckDBType } from '@duckdb/node-api'
import { asBuffer } from '@firnlake/model/bytes'
import { distinctNames } from '@firnlake/model/schema/distinct-names'
import type { Field, PrimitiveType, Type } from '@firnlake/model/schema/types'
import type { Datum } from '@firnlake/model/values/datum'
import { formatDatum } from '@firnlake/model/values/json-value'
import { quoteName } from '../syntax/tokens.js'

const DUCK_NAMES = {
  boolean: 'BOOLEAN',
  int: 'INTEGER',
  long: 'BIGINT',
  float: 'FLOAT',
  double: 'DOUBLE',
  date: 'DATE',
  time: 'TIME',
  timestamp: 'TIMESTAMP',
  timestamptz: 'TIMESTAMP WITH TIME ZONE',
  timestamp_ns: 'TIMESTAMP_NS',
  timestamptz_ns: 'TIMESTAMPTZ_NS',
  string: 'VARCHAR',
  uuid: 'UUID',
  binary: 'BLOB',
  fixed: 'BLOB',
  unknown: 'INTEGER',
  opaque: 'INTEGER',
} as const

/** For each type that only DuckDB has, the Iceberg type that holds its values. The sum of integers is a HUGEINT. */
const NEAREST: Readonly<Record<string, PrimitiveType>> = {
  ...Object.fromEntries(
    ['TINYINT', 'SMALLINT', 'UTINYINT', 'USMALLINT', '"NULL"', 'SQLNULL'].map((name) => [
      name,
      { kind: 'int' },
    ]),
  ),
  ...Object.fromEntries(['UINTEGER', 'HUGEINT'].map((name) => [name, { kind: 'long' }])),
  ...Object.fromEntries(
    ['UBIGINT', 'UHUGEINT'].map((name) => [name, { kind: 'decimal', precision: 38, scale: 0 }]),
  ),
  ...Object.fromEntries(['TIMESTAMP_S', 'TIMESTAMP_MS'].map((name) => [name, { kind: 'timestamp' }])),
}

/** DuckDB's name for one of our types. */
export function duckType(type: Type): string {
  switch (type.kind) {
    case 'decimal':
      return `DECIMAL(${type.precision},${type.scale})`
    case 'list':
      return `${duckType(type.element.type)}[]`
    case 'map':
      return `MAP(${duckType(type.key.type)}, ${duckType(type.value.type)})`
    case 'struct': {
      const names = distinctNames(type.fields.map(({ name }) => name))
      return `STRUCT(${type.fields.map((field, index) => `${quoteName(names[index]!)} ${duckType(field.type)}`).join(', ')})`
    }
    default:
      return DUCK_NAMES[type.kind]
  }
}

/** Optional fields, without ids yet, for some of DuckDB's columns. A type that we have nothing for becomes text. */
export function fieldsOfDuck(names: readonly string[], types: readonly DuckDBType[]): Field[] {
  return distinctNames(names.map((name, index) => name || `_${index + 1}`)).map((name, index) =>
    fieldOfDuck(name, types[index]!),
  )
}

function fieldOfDuck(name: string, type: DuckDBType): Field {
  return { id: 0, name, required: false, type: typeOfDuck(type) }
}

function typeOfDuck(type: DuckDBType): Type {
  if ('entryTypes' in type) return { kind: 'struct', fields: fieldsOfDuck(type.entryNames, type.entryTypes) }
  if ('keyType' in type)
    return {
      kind: 'map',
      key: { ...fieldOfDuck('key', type.keyType), required: true },
      value: fieldOfDuck('value', type.valueType),
    }
  if ('valueType' in type) return { kind: 'list', element: fieldOfDuck('element', type.valueType) }
  if ('scale' in type) return { kind: 'decimal', precision: type.width, scale: type.scale }
  const name = String(type)
  const [kind = 'string'] = Object.entries(DUCK_NAMES).find(([, duck]) => duck === name) ?? []
  return NEAREST[name] ?? ({ kind } as PrimitiveType)
}

/** Text as a constant. DuckDB's parser would stop at a NUL. */
export function textConstant(text: string): string {
  return text.includes('\0')
    ? `decode(from_hex('${Buffer.from(text).toString('hex')}'))`
    : `'${text.replaceAll("'", "''")}'`
}

/** A value as a constant of its type. Dates and times are given as numbers, since DuckDB spells far years another way. */
export function constantSql(type: Type, value: Datum | null): string {
  const cast = (text: string): string => `CAST(${text} AS ${duckType(type)})`
  if (value === null) return cast('NULL')
  if (type.kind === 'date') return `(DATE '1970-01-01' + ${value})`
  if (type.kind === 'timestamp' || type.kind === 'timestamptz')
    return cast(`make_timestamp(CAST(${value} AS BIGINT))`)
  if (typeof value === 'object' && type.kind !== 'uuid')
    return `from_hex('${asBuffer(value).toString('hex')}')`
  return cast(textConstant(Object.is(value, -0) ? '-0' : formatDatum(type as PrimitiveType, value)))
}
