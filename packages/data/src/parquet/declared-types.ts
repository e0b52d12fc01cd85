import { bestEffort } from '@firnlake/model/errors'
import * as arrow from 'apache-arrow'
import { type Footer, Physical, type SchemaElement } from './metadata/footer.js'
import { leavesOf, type SchemaNode } from './parquet-schema.js'

// Parquet has no type for a duration, nor for a time in seconds. Arrow's writers and Spark store those as bare
// integers, whose unit is only in the copy of their own schema that they leave in the footer.

const ARROW_SCHEMA = 'ARROW:schema'
const SPARK_SCHEMA = 'org.apache.spark.sql.parquet.row.metadata'

/** For each top-level column, the type of each of its leaves, if that is one with a unit. */
type Declarations = Map<string, (arrow.DataType | undefined)[]>

/** The types of a file's leaves that are bare integers to Parquet, but count some unit of time to their writer. */
export function declaredTypes(file: {
  readonly footer: Footer
  readonly columns: readonly SchemaNode[]
}): Map<SchemaElement, arrow.DataType> {
  const read = (wanted: string, parse: (text: string) => Declarations): Declarations | undefined => {
    const text = file.footer.keyValues?.find(({ key }) => key === wanted)?.value
    return text === undefined ? undefined : bestEffort(() => parse(text))
  }
  const declarations = read(ARROW_SCHEMA, arrowDeclarations) ?? read(SPARK_SCHEMA, sparkDeclarations)
  const types = new Map<SchemaElement, arrow.DataType>()
  for (const column of file.columns) {
    const [declared, leaves] = [declarations?.get(column.element.name), leavesOf(column)]
    // Tools copy the footer's entries into files whose columns they have changed.
    if (declared?.length !== leaves.length) continue
    for (const [index, { element }] of leaves.entries()) {
      const type = declared[index]
      if (type && isBareIntegerOf(type, element)) types.set(element, type)
    }
  }
  return types
}

function isBareIntegerOf(type: arrow.DataType, element: SchemaElement): boolean {
  const physical = type.ArrayType.BYTES_PER_ELEMENT === 8 ? Physical.int64 : Physical.int32
  return element.type === physical && !element.logicalType && element.convertedType === undefined
}

function arrowDeclarations(text: string): Declarations {
  const { DataType } = arrow
  const leafTypes = (type: arrow.DataType): (arrow.DataType | undefined)[] => {
    if (DataType.isDictionary(type)) return leafTypes(type.dictionary)
    if (type.children?.length) return type.children.flatMap((child) => leafTypes(child.type))
    const hasUnit =
      DataType.isDuration(type) ||
      DataType.isTimestamp(type) ||
      DataType.isTime(type) ||
      DataType.isDate(type)
    return [hasUnit ? type : undefined]
  }
  const schema = new arrow.MessageReader(Buffer.from(text, 'base64')).readSchema()
  return new Map(schema?.fields.map(({ name, type }) => [name, leafTypes(type)]))
}

/** A type in Spark's JSON. */
type SparkType = string | SparkNestedType
interface SparkNestedType {
  readonly fields?: readonly { readonly name: string; readonly type: SparkType }[]
  readonly elementType?: SparkType
  readonly keyType?: SparkType
  readonly valueType?: SparkType
  readonly sqlType?: SparkType
}

function sparkDeclarations(text: string): Declarations {
  const leafTypes = (type: SparkType): (arrow.DataType | undefined)[] => {
    if (typeof type !== 'string') {
      const { fields = [], elementType, keyType, valueType, sqlType } = type
      const parts = [...fields.map((field) => field.type), elementType, keyType, valueType, sqlType]
      return parts.flatMap((part) => (part === undefined ? [] : leafTypes(part)))
    }
    if (/^interval (year|month)/.test(type)) return [new arrow.IntervalYearMonth()]
    return [type.startsWith('interval ') ? new arrow.DurationMicrosecond() : undefined]
  }
  const { fields }: SparkNestedType = JSON.parse(text)
  return new Map(fields?.map(({ name, type }) => [name, leafTypes(type)]))
}
