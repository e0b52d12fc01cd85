import type { ColumnType, IcebergType } from '@firnlake/table/arguments/schema-input'
import { didYouMean } from '@firnlake/table/arguments/suggest'
import type { TokenCursor } from './token-cursor.js'
import { invalidStatement, quoteName } from './tokens.js'

/** Our type for each SQL name. Of the names for one type, the first is the one shown. As in Spark, TIMESTAMP is an instant. */
const TYPES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    boolean: ['BOOLEAN', 'BOOL'],
    int: ['INT', 'INTEGER', 'SMALLINT', 'TINYINT'],
    long: ['BIGINT', 'LONG'],
    float: ['FLOAT', 'REAL'],
    double: ['DOUBLE'],
    string: ['STRING', 'TEXT', 'VARCHAR', 'CHAR'],
    binary: ['BINARY', 'BLOB', 'VARBINARY', 'BYTEA'],
    date: ['DATE'],
    time: ['TIME'],
    timestamptz: ['TIMESTAMP', 'TIMESTAMPTZ', 'TIMESTAMP_LTZ'],
    timestamp: ['TIMESTAMP_NTZ', 'DATETIME'],
    timestamp_ns: ['TIMESTAMP_NS'],
    timestamptz_ns: ['TIMESTAMPTZ_NS'],
    uuid: ['UUID'],
    decimal: ['DECIMAL', 'NUMERIC', 'DEC'],
    fixed: ['FIXED'],
  }).flatMap(([ours, names]) => names.map((name) => [name, ours] as const)),
)

/** Reads a type, and any `NOT NULL` after it, as the short form of a schema has them. */
export function readColumnType(cursor: TokenCursor): ColumnType {
  let type = readBareType(cursor)
  while (cursor.accept('[ ]')) type = { list: type }
  if (cursor.accept('NULL') || !cursor.accept('NOT NULL')) return type
  return typeof type === 'string' ? `${type} not null` : { ...type, required: true }
}

/** Reads a type alone. */
export function readBareType(cursor: TokenCursor): ColumnType {
  const at = cursor.next
  const name = cursor.identifier('a type').toUpperCase()
  if (['ARRAY', 'LIST', 'MAP', 'STRUCT', 'ROW'].includes(name)) {
    const closing = cursor.expect('<', '(') === '<' ? '>' : ')'
    const type = readNested(cursor, name)
    cursor.expect(closing)
    return type
  }
  const ours = TYPES.get(name)
  if (!ours)
    throw invalidStatement(
      `there is no type ${name}.${didYouMean(name, TYPES.keys())} The docs list the types`,
      at,
    )
  const sizes = cursor.sees('(') ? cursor.listInParentheses(() => cursor.take().text) : []
  cursor.accept('PRECISION')
  if (cursor.accept('WITH TIME ZONE', 'WITHOUT TIME ZONE') === 'WITHOUT TIME ZONE' && ours === 'timestamptz')
    return 'timestamp'
  if (ours === 'decimal') return `decimal(${sizes[0] ?? 10},${sizes[1] ?? 0})`
  return ours === 'fixed' ? `fixed[${sizes[0]}]` : ours
}

function readNested(cursor: TokenCursor, name: string): ColumnType {
  if (name === 'ARRAY' || name === 'LIST') return { list: readColumnType(cursor) }
  if (name === 'MAP') {
    const key = readColumnType(cursor)
    cursor.expect(',')
    return { map: [key, readColumnType(cursor)] }
  }
  const members = cursor.list(() => {
    const member = cursor.identifier("a field's name")
    cursor.accept(':')
    return [member, readColumnType(cursor)] as const
  })
  const struct = Object.fromEntries(members)
  if (Object.keys(struct).length < members.length)
    throw invalidStatement('a struct has two fields of one name', cursor.next)
  return { struct }
}

/** A name as SQL text, in quotes only if it needs them. */
export function nameAsTyped(name: string): string {
  return /^[a-z_]\w*$/i.test(name) ? name : quoteName(name)
}

/** A type as `readColumnType` reads it. */
export function sqlTypeName(type: IcebergType): string {
  const part = (inner: IcebergType, required: boolean): string =>
    sqlTypeName(inner) + (required ? ' NOT NULL' : '')
  if (typeof type === 'string') {
    const [, kind = type, sizes] = /^(\w+)[([](.*)[)\]]$/.exec(type) ?? []
    const name = [...TYPES].find(([, ours]) => ours === kind)?.[0] ?? kind.toUpperCase()
    return sizes ? `${name}(${sizes.replaceAll(' ', '')})` : name
  }
  if (type.type === 'list') return `ARRAY<${part(type.element, type['element-required'])}>`
  if (type.type === 'map') return `MAP<${sqlTypeName(type.key)}, ${part(type.value, type['value-required'])}>`
  return `STRUCT<${type.fields.map((field) => `${nameAsTyped(field.name)}: ${part(field.type, field.required)}`).join(', ')}>`
}
