import { totalLength } from '@firnlake/model/bytes'
import * as arrow from 'apache-arrow'
import { BATCH_ROWS } from '../arrow/column.js'
import { stepOf } from '../arrow/steps.js'
import { type Int96Options, restoreLeafTypes, standIn } from './leaf-types.js'
import { type Chunk, Codec, encodeFooter, MAGIC, Physical, placeRowGroup } from './metadata/footer.js'
import { decompressorFor } from './pages/compression.js'
import { uncompressedPage } from './pages/open-page.js'
import { encodePageHeader, type Page } from './pages/page-headers.js'
import { pagesOfFirstRows } from './pages/weigh-rows.js'
import { flatten, leavesOf, type SchemaNode } from './parquet-schema.js'
import { layoutOf, type RowWindow, rowWindows, type StoredLeaf } from './row-windows.js'
import { callLibrary } from './wasm-library.js'

/** A top-level column of a row group, with the pages of each of its leaves. */
export interface PagedColumn {
  readonly node: SchemaNode
  readonly leaves: readonly StoredLeaf[]
}

/** How much of a row group to decode, and how. */
export interface DecodeOptions extends Int96Options {
  readonly limit?: number
}

/**
 * Decodes columns with parquet-wasm, by handing it small files that hold just their pages. Yields structs of up to
 * 65,536 rows, or one empty struct if there are no rows.
 */
export async function* decodeLibraryColumns(
  columns: readonly PagedColumn[],
  rowCount: number,
  { limit, ...int96 }: DecodeOptions,
): AsyncGenerator<arrow.Data<arrow.Struct>> {
  const leaves = columns.flatMap((column) => column.leaves)
  const elements = columns.flatMap(({ node }) => flatten(node))
  const schema = [{ name: 'table', childCount: columns.length }, ...elements.map(standIn)]
  const leafElements = columns.flatMap(({ node }) => leavesOf(node).map(({ element }) => element))

  async function decode(window: RowWindow, wanted: number): Promise<arrow.Data<arrow.Struct>[]> {
    const { offset, length } = window
    const stored = await Promise.all(
      leaves.map(async (leaf, index) => {
        const [pages, layout] = [window.pages[index]!, wanted < length && layoutOf(leaf)]
        return libraryChunk(
          leaf.chunk,
          layout ? await pagesOfFirstRows(pages, layout, offset + wanted) : pages,
        )
      }),
    )
    const [rows, chunks] = [offset + length, stored.map(({ chunk }) => chunk)]
    const rowGroups = rows > 0 ? [placeRowGroup(chunks, rows, MAGIC.length)] : []
    const footer = encodeFooter({ version: 1, schema, rowCount: rows, rowGroups })
    const file = Buffer.concat([MAGIC, ...stored.flatMap(({ parts }) => parts), ...footer])
    // Without a limit, the library also reveals pages that hold more rows than their row group claims.
    const options = {
      batchSize: BATCH_ROWS,
      offset: offset || undefined,
      limit: limit === undefined && length === rowCount ? undefined : wanted,
    }
    const ipc = await callLibrary({ kind: 'read', input: file, options }, window.decodedBytes)
    const { batches, numRows, numCols } = arrow.tableFromIPC(ipc)
    if (numCols !== columns.length) throw new Error('a column holds nothing')
    if (numRows !== wanted) throw new Error(`a row group has ${numRows} of its ${length} rows`)
    return batches.map(({ data }) => restoreLeafTypes(data, leafElements, int96))
  }

  let left = limit ?? rowCount
  for (const window of await rowWindows(leaves, rowCount)) {
    yield* await decode(window, Math.min(window.length, left))
    left -= window.length
    if (left <= 0) return
  }
}

/** Some of a chunk's pages as the library is to see them: decompressed, unless only the library has their codec. */
async function libraryChunk(
  chunk: Chunk,
  stored: readonly Page[],
): Promise<{ chunk: Chunk; parts: Uint8Array[] }> {
  const decompress = decompressorFor(chunk.codec)
  const pages = decompress
    ? await Promise.all(
        stored.map((page) => stepOf(chunk.valueCount, () => uncompressedPage(page, decompress))),
      )
    : stored
  const parts = pages.flatMap(({ header, body }) => [encodePageHeader(header), body])
  return {
    parts,
    chunk: {
      ...chunk,
      type: chunk.type === Physical.int96 ? Physical.fixed : chunk.type,
      codec: decompress ? Codec.uncompressed : chunk.codec,
      compressedSize: totalLength(parts),
      statistics: undefined,
    },
  }
}
