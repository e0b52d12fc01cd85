import { boundsHoldInJava } from '@firnlake/model/values/uuid-order'
import { type Chunk, Codec, Converted, type Footer, Physical, Repetition } from './metadata/footer.js'
import { Encoding } from './pages/page-headers.js'
import type { SchemaNode } from './parquet-schema.js'

// Valid Parquet that Spark 4.1 misreads, or cannot read, as a table's data file. We read all of it but LZO, but take
// no such file into a table. Each rule is held against Spark in cross-engine/spark/files-adding.test.ts.

const RARE_CODECS = new Map<number, string>([
  [Codec.brotli, 'Brotli'],
  [Codec.lzo, 'LZO'],
])
const UNSIGNED: readonly number[] = [Converted.uint8, Converted.uint16, Converted.uint32, Converted.uint64]

/** How a top-level column is stored, as in "is compressed with LZO", if Spark would trip over that in a table of this format. */
export function portabilityProblem(
  { rowGroups }: Footer,
  column: SchemaNode,
  format: 'iceberg' | 'delta',
): string | undefined {
  const chunks = chunksOf(rowGroups, column)
  const codec = chunks.map((chunk) => RARE_CODECS.get(chunk.codec)).find(Boolean)
  if (codec) return `is compressed with ${codec}`
  if (format === 'delta') return undefined

  // Iceberg's vectorized reader, which lacks the following, serves only for columns that are not nested.
  const { type, convertedType, logicalType } = column.element
  if (type === Physical.boolean) {
    // Levels are always in runs, so `encodings` lists that either way.
    const hasRuns = chunks.some(
      ({ encodings, encodingStats }) =>
        !encodings.includes(Encoding.plain) ||
        encodingStats?.some(({ encoding }) => encoding === Encoding.runs),
    )
    if (hasRuns) return 'has booleans in the RLE encoding'
  }
  if (type === Physical.bytes && (logicalType?.decimal || convertedType === Converted.decimal))
    return 'has decimals of varying length'
  if (convertedType === Converted.bson) return 'is annotated as BSON'
  if (logicalType?.null) return 'has the type of nulls'
  return nodeProblem(rowGroups, column, false)
}

function chunksOf(rowGroups: Footer['rowGroups'], { firstLeaf, leafCount }: SchemaNode): Chunk[] {
  return rowGroups.flatMap(({ columns, rowCount }) =>
    rowCount > 0 ? columns.slice(firstLeaf, firstLeaf + leafCount).map(({ chunk }) => chunk) : [],
  )
}

/** Iceberg Java skips a row group whose least UUID is, in its signed order, after the greatest. */
function hidesUuids({ statistics: { min, max } = {} }: Chunk): boolean {
  return min !== undefined && max !== undefined && !boundsHoldInJava(min, max, [min])
}

function nodeProblem(
  rowGroups: Footer['rowGroups'],
  node: SchemaNode,
  isInCollection: boolean,
): string | undefined {
  const { element, children } = node
  const { name, repetition, convertedType = -1, logicalType } = element
  if (repetition === Repetition.repeated) return 'has a repeated field outside a list of three levels'
  if (logicalType?.integer?.signed === false || UNSIGNED.includes(convertedType))
    return 'has unsigned integers'
  if (logicalType?.float16) return 'has 16-bit floats'
  // Filters compare the milliseconds with microseconds, and none reaches into a list or map.
  if (!isInCollection && (logicalType?.timestamp?.unit.millis || convertedType === Converted.timestampMillis))
    return 'has timestamps in milliseconds'
  if (!isInCollection && logicalType?.uuid && chunksOf(rowGroups, node).some(hidesUuids))
    return 'has statistics of UUIDs on both sides of 80000000-…'
  if (convertedType === Converted.mapKeyValue) return 'has a map that is annotated as MAP_KEY_VALUE'

  // https://github.com/apache/parquet-format/blob/master/LogicalTypes.md#backward-compatibility-rules
  const isList = logicalType?.list !== undefined || convertedType === Converted.list
  const isMap = logicalType?.map !== undefined || convertedType === Converted.map
  const [middle] = children
  const parts = (isList || isMap ? middle?.children : children) ?? []
  if (isList && (parts.length !== 1 || ['array', `${name}_tuple`].includes(middle!.element.name)))
    return 'has a list of two levels'
  if (isMap && parts.length !== 2) return 'has a map without values'
  return parts.map((part) => nodeProblem(rowGroups, part, isInCollection || isList || isMap)).find(Boolean)
}
