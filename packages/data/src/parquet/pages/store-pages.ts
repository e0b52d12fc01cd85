import { crc32 } from 'node:zlib'
import { type Chunk, MAGIC } from '../metadata/footer.js'
import type { Compression } from './compression.js'
import { encodePageHeader, type Page, type PageHeader, PageType } from './page-headers.js'

/** A leaf column's pages for one row group, and their description. Its offsets are relative, until `placeRowGroup` sets them. */
export interface EncodedChunk {
  readonly pages: readonly Uint8Array[]
  readonly chunk: Omit<Chunk, 'path'>
}

/** What a chunk's description says besides the sizes and places of its pages. */
type ChunkContents = Omit<Chunk, 'path' | 'uncompressedSize' | 'compressedSize' | 'dataPageOffset'>

/** Puts compressed pages end to end, each after a header with its checksum. */
export function storePages(pages: readonly Page[], contents: ChunkContents): EncodedChunk {
  const parts: Uint8Array[] = []
  let [uncompressedSize, compressedSize, dictionaryBytes] = [0, 0, 0]
  for (const { header, body } of pages) {
    const checked: PageHeader = { ...header, crc: crc32(body) | 0 }
    const headerBytes = encodePageHeader(checked)
    parts.push(headerBytes, body)
    uncompressedSize += headerBytes.length + header.size
    compressedSize += headerBytes.length + body.length
    if (header.type === PageType.dictionary) dictionaryBytes = compressedSize
  }
  return {
    pages: parts,
    chunk: {
      ...contents,
      uncompressedSize,
      compressedSize,
      dataPageOffset: MAGIC.length + dictionaryBytes,
      dictionaryPageOffset: dictionaryBytes > 0 ? MAGIC.length : undefined,
    },
  }
}

/** A page whose `body` is compressed as a whole, as all are but those of version 2. */
export async function compressPage(
  kind: Omit<PageHeader, 'size' | 'compressedSize'>,
  body: Buffer,
  compression: Compression,
): Promise<Page> {
  const compressed = await compression.compress(body)
  return { header: { ...kind, size: body.length, compressedSize: compressed.length }, body: compressed }
}
