import { totalLength } from '@firnlake/model/bytes'
import type * as arrow from 'apache-arrow'
import { restoreLeafTypes, standIn } from './leaf-types.js'
import { decodeWithLibrary } from './library-codec.js'
import {
  type Chunk,
  encodeFooter,
  MAGIC,
  Physical,
  placeRowGroup,
  type SchemaElement,
} from './metadata/footer.js'
import { encodePageHeader, type Page } from './pages/page-headers.js'
import { flatten, type SchemaNode } from './parquet-schema.js'
import { rowWindows, type StoredLeaf } from './row-windows.js'

/** A top-level column of a row group, with the pages of each of its leaves. */
export interface PagedColumn {
  readonly node: SchemaNode
  readonly leaves: readonly StoredLeaf[]
}

/** How much of a row group to decode, and how. */
export interface DecodeOptions {
  readonly limit?: number
  /** The leaves whose INT96 timestamps are wanted in nanoseconds, and not cut to microseconds. */
  readonly inNanoseconds?: ReadonlySet<SchemaElement>
}

/** Columns as structs of up to 65,536 rows, by way of small files that hold just their pages. Without rows, one empty struct. */
export async function* decodeLibraryColumns(
  columns: readonly PagedColumn[],
  rowCount: number,
  { limit, inNanoseconds }: DecodeOptions,
): AsyncGenerator<arrow.Data<arrow.Struct>> {
  const leaves = columns.flatMap((column) => column.leaves)
  const elements = columns.flatMap(({ node }) => flatten(node))
  const schema = [{ name: 'table', childCount: columns.length }, ...elements.map(standIn)]
  const leafElements = elements.filter((element) => element.type !== undefined && !element.childCount)

  async function decode(
    parts: readonly (readonly Uint8Array[])[],
    range: { readonly offset: number; readonly length: number; readonly limit: number | undefined },
    workBytes: number,
  ): Promise<arrow.Data<arrow.Struct>[]> {
    const rows = range.offset + range.length
    const chunks = leaves.map(({ chunk }, index) => describe(chunk, totalLength(parts[index]!)))
    const rowGroups = rows > 0 ? [placeRowGroup(chunks, rows, MAGIC.length)] : []
    const footer = encodeFooter({ version: 1, schema, rowCount: rows, rowGroups })
    const file = Buffer.concat([MAGIC, ...parts.flat(), ...footer])
    const { batches, numRows, numCols } = await decodeWithLibrary(file, range, workBytes)
    if (numCols !== columns.length) throw new Error('a column holds nothing')
    if (numRows !== Math.min(range.length, range.limit ?? Infinity))
      throw new Error(`a row group has ${numRows} of its ${range.length} rows`)
    return batches.map(({ data }) => restoreLeafTypes(data, leafElements, inNanoseconds))
  }

  const windows = await rowWindows(leaves, rowCount)
  if (!windows) {
    // A few bytes of dictionary indices can stand for much work.
    const workBytes = leaves.reduce((sum, { chunk }) => sum + chunk.uncompressedSize + chunk.valueCount, 0)
    yield* await decode(
      leaves.map(({ bytes }) => [bytes]),
      { offset: 0, length: rowCount, limit },
      workBytes,
    )
  }
  let left = limit ?? rowCount
  for (const { pages, offset, length, decodedBytes } of windows ?? []) {
    yield* await decode(pages.map(joinPages), { offset, length, limit: Math.min(length, left) }, decodedBytes)
    left -= length
    if (left <= 0) return
  }
}

function joinPages(pages: readonly Page[]): Uint8Array[] {
  return pages.flatMap(({ header, body }) => [encodePageHeader(header), body])
}

/** The chunk as the library is to see it. */
function describe(chunk: Chunk, compressedSize: number): Chunk {
  return {
    ...chunk,
    type: chunk.type === Physical.int96 ? Physical.fixed : chunk.type,
    compressedSize,
    statistics: undefined,
  }
}
