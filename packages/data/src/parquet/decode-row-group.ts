import * as arrow from 'apache-arrow'
import { FIELD_ID_KEY, UUID_EXTENSION } from '../arrow/arrow-types.js'
import { makeColumn } from '../arrow/column.js'
import {
  type Chunk,
  encodeFooter,
  MAGIC,
  Physical,
  placeRowGroup,
  Repetition,
  type SchemaElement,
} from './footer.js'
import { restoreLeafTypes, standIn } from './leaf-types.js'
import { decodeWithLibrary } from './library-codec.js'
import { compressionFor } from './pages/compression.js'
import { decodeColumn } from './pages/decode-column.js'
import { Declined, splitPages } from './pages/page-headers.js'
import { flatType } from './pages/stored-types.js'
import { flatten, type SchemaNode } from './parquet-schema.js'

/** A top-level column of a row group, with the bytes of each of its leaves. */
export interface StoredChunks {
  readonly node: SchemaNode
  readonly leaves: readonly { readonly chunk: Chunk; readonly bytes: Uint8Array }[]
}

/** How much of a row group to decode, and how. */
export interface DecodeOptions {
  readonly limit?: number
  /** The leaves whose INT96 timestamps are wanted in nanoseconds, and not cut to microseconds. */
  readonly inNanoseconds?: ReadonlySet<SchemaElement>
}

/** A column in pieces of `BATCH_ROWS`. */
interface Decoded {
  readonly field: arrow.Field
  readonly pieces: readonly arrow.Data[]
}

/** Columns as structs of up to 65,536 rows. We decode the plain ones, and the library the rest. */
export async function decodeRowGroup(
  columns: readonly StoredChunks[],
  rowCount: number,
  options: DecodeOptions,
): Promise<arrow.Data<arrow.Struct>[]> {
  const wanted = Math.min(rowCount, options.limit ?? Infinity)
  const own = await Promise.all(columns.map((column) => decodeFlat(column, rowCount, wanted)))
  const rest = columns.filter((_, index) => !own[index])
  const others = rest.length > 0 ? await decodeOthers(rest, rowCount, options) : []
  const decoded = own.map((column) => column ?? others.shift()!)

  for (const { pieces } of decoded) {
    const found = pieces.reduce((sum, piece) => sum + piece.length, 0)
    if (found !== wanted) throw new Error(`a row group has ${found} of its ${rowCount} rows`)
  }
  const type = new arrow.Struct(decoded.map(({ field }) => field))
  return decoded[0]!.pieces.map(({ length }, index) => {
    const children = decoded.map(({ pieces }) => pieces[index]!)
    return makeColumn(type, length, { children }) as arrow.Data<arrow.Struct>
  })
}

/** The Arrow fields that `decodeRowGroup` gives for these columns. */
export async function decodedFields(nodes: readonly SchemaNode[]): Promise<arrow.Field[]> {
  const rest = nodes.filter(({ element }) => !flatType(element)).map((node) => ({ node, leaves: [] }))
  const others = rest.length > 0 ? await decodeOthers(rest, 0, {}) : []
  return nodes.map(({ element }) => flatField(element) ?? others.shift()!.field)
}

function flatField(element: SchemaElement): arrow.Field | undefined {
  const { name, repetition, fieldId, logicalType } = element
  const type = flatType(element)
  const metadata = new Map<string, string>(fieldId === undefined ? [] : [[FIELD_ID_KEY, String(fieldId)]])
  if (logicalType?.uuid) metadata.set(...UUID_EXTENSION)
  return type && new arrow.Field(name, type, repetition === Repetition.optional, metadata)
}

async function decodeFlat(
  { node: { element }, leaves: [leaf] }: StoredChunks,
  rowCount: number,
  wanted: number,
): Promise<Decoded | undefined> {
  const field = flatField(element)
  const compression = field && leaf && compressionFor(leaf.chunk.codec)
  if (!compression) return undefined
  try {
    const pages = splitPages(leaf.bytes, leaf.chunk)
    return {
      field,
      pieces: await decodeColumn(pages, { element, type: field.type, compression }, rowCount, wanted),
    }
  } catch (error) {
    if (error instanceof Declined) return undefined
    throw error
  }
}

/** Hands the library a small file of just these pages, under a footer that describes just them. */
async function decodeOthers(
  columns: readonly StoredChunks[],
  rowCount: number,
  { limit, inNanoseconds }: DecodeOptions,
): Promise<Decoded[]> {
  const leaves = columns.flatMap((column) => column.leaves)
  // Splitting checks the pages' headers, which the library would take on trust.
  for (const { bytes, chunk } of leaves) splitPages(bytes, chunk)
  const elements = columns.flatMap(({ node }) => flatten(node))
  const schema = [{ name: 'table', childCount: columns.length }, ...elements.map(standIn)]
  const chunks = leaves.map(({ chunk }) => withoutStatistics(chunk))
  const rowGroups = rowCount > 0 ? [placeRowGroup(chunks, rowCount, MAGIC.length)] : []
  const footer = encodeFooter({ version: 1, schema, rowCount, rowGroups })
  const file = Buffer.concat([MAGIC, ...leaves.map(({ bytes }) => bytes), ...footer])

  // A few bytes of dictionary indices can stand for much work.
  const workBytes = chunks.reduce((sum, chunk) => sum + chunk.uncompressedSize + chunk.valueCount, 0)
  const { batches } = await decodeWithLibrary(file, limit, workBytes)
  const leafElements = elements.filter((element) => element.type !== undefined && !element.childCount)
  const structs = batches.map(({ data }) => restoreLeafTypes(data, leafElements, inNanoseconds))
  const { children: fields } = structs[0]!.type
  if (fields.length !== columns.length) throw new Error('a column holds nothing')
  return fields.map((field, index) => ({ field, pieces: structs.map(({ children }) => children[index]!) }))
}

function withoutStatistics(chunk: Chunk): Chunk {
  return {
    ...chunk,
    type: chunk.type === Physical.int96 ? Physical.fixed : chunk.type,
    statistics: undefined,
  }
}
