import type { SqlFragment } from '@firnlake/model/expression/sql-template'
import type * as arrow from 'apache-arrow'
import type { IcebergSchema, ShortSchema } from './schema-input.js'

/** The row type of a table whose columns the compiler does not know. */
export type AnyRow = Record<string, unknown>

type PrimitiveValue<Name extends string> = Name extends 'boolean'
  ? boolean
  : Name extends 'int' | 'float' | 'double'
    ? number
    : Name extends 'long'
      ? bigint
      : Name extends `timestamp${string}`
        ? Date
        : Name extends 'string' | 'date' | 'time' | 'uuid' | `decimal${string}`
          ? string
          : Name extends 'binary' | `fixed${string}`
            ? Uint8Array
            : unknown

type NestedValue<Column> = Column extends { readonly list: infer Element }
  ? ColumnValue<Element>[]
  : Column extends { readonly struct: infer Members }
    ? { -readonly [Name in keyof Members]: ColumnValue<Members[Name]> }
    : Column extends { readonly map: readonly [infer Key, infer Value] }
      ? Map<NonNullable<ColumnValue<Key>>, ColumnValue<Value>>
      : unknown

type ColumnValue<Column> = Column extends string
  ? Lowercase<Column> extends `${infer Name} not null`
    ? PrimitiveValue<Name>
    : PrimitiveValue<Lowercase<Column>> | null
  : NestedValue<Column> | (Column extends { readonly required: true } ? never : null)

/** The type of the rows that a schema in the short form gives. */
export type RowOf<Schema> = Schema extends IcebergSchema | arrow.Schema
  ? AnyRow
  : string extends keyof Schema
    ? AnyRow
    : Schema extends ShortSchema
      ? { -readonly [Name in keyof Schema]: ColumnValue<Schema[Name]> }
      : AnyRow

type InputValue<Value> = Value extends bigint | number
  ? bigint | number
  : Value extends Date
    ? Date | string
    : Value extends Uint8Array
      ? Uint8Array
      : Value extends readonly (infer Element)[]
        ? readonly InputValue<Element>[]
        : Value extends ReadonlyMap<infer Key, infer Item>
          ?
              | Iterable<readonly [InputValue<Key>, InputValue<Item>]>
              | (Key extends string ? Readonly<Record<string, InputValue<Item>>> : never)
          : Value extends object
            ? InputRow<Value>
            : Value

/** A row to write. A column that may be null may be left out, and some types have a second spelling. */
export type InputRow<Row> = string extends keyof Row
  ? object
  : { readonly [Name in keyof Row as null extends Row[Name] ? never : Name]: InputValue<Row[Name]> } & {
      readonly [Name in keyof Row as null extends Row[Name] ? Name : never]?: InputValue<Row[Name]>
    }

// With only optional columns, any value at all would pass for a row.
type LoneRow<Row> = InputRow<Row> &
  object & { readonly [Symbol.iterator]?: undefined; readonly [Symbol.asyncIterator]?: undefined }

type Piece<Row> =
  | (string extends keyof Row ? object : LoneRow<Row>)
  | readonly (InputRow<Row> & object)[]
  | arrow.Table
  | arrow.RecordBatch

/** Rows to write: row objects, Arrow data, or any iterable or stream of those. */
export type WriteData<Row> = Piece<Row> | Iterable<Piece<Row>> | AsyncIterable<Piece<Row>>

/** The columns that every table has, for a scan that names them. The lineage is null before format version 3. */
interface MetadataColumns {
  _file: string
  _pos: bigint
  _row_id: bigint | null
  _last_updated_sequence_number: bigint | null
}

/** A column, or a dotted path into a struct. */
export type ColumnName<Row> = (keyof Row & string) | `${keyof Row & string}.${string}`

/** What `select` can name. */
export type SelectName<Row> = ColumnName<Row> | keyof MetadataColumns

/** New values by column. A `sql` template is an expression, and anything else is a value as a row would hold it. */
export type Assignments<Row> = string extends keyof Row
  ? Readonly<Record<string, unknown>>
  : { readonly [Name in keyof Row]?: InputValue<Row[Name]> | SqlFragment } & {
      readonly [Path in `${keyof Row & string}.${string}`]?: unknown
    }

/** A row to merge. It needs only the key columns. */
export type PartialRow<Row> = string extends keyof Row ? AnyRow : Partial<Row>

type TopLevel<Row, Name> = Name extends keyof Row
  ? Name
  : Name extends `${infer Head}.${string}`
    ? Head & keyof Row
    : never

type Inside<Head, Name> = Name extends `${Head & string}.${infer Rest}` ? Rest : never

type Members<Value, Name> = Value extends
  | Date
  | Uint8Array
  | readonly unknown[]
  | ReadonlyMap<unknown, unknown>
  ? Value
  : Value extends object
    ? Picked<Value, Name>
    : Value

type Picked<Row, Name> = {
  [Key in TopLevel<Row, Name>]: Key extends Name ? Row[Key] : Members<Row[Key], Inside<Key, Name>>
}

type WithTextTimestamps<Value> = Value extends Date
  ? string
  : Value extends Uint8Array
    ? Value
    : Value extends ReadonlyMap<infer Key, infer Item>
      ? Map<WithTextTimestamps<Key>, WithTextTimestamps<Item>>
      : Value extends object
        ? { [Name in keyof Value]: WithTextTimestamps<Value[Name]> }
        : Value

type Selected<Row, Name> = string extends keyof Row
  ? Row
  : [keyof Row, Name] extends [Name, keyof Row]
    ? Row
    : Picked<Row & Omit<MetadataColumns, keyof Row>, Name>

/** The rows of a scan with these `select` names and this `timestamps` option. */
export type ScannedRow<Row, Name, Timestamps> = Timestamps extends 'string'
  ? WithTextTimestamps<Selected<Row, Name>>
  : Selected<Row, Name>
