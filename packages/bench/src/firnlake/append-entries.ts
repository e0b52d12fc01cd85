import { openSqliteCatalog } from '@firnlake/catalog'
import { type ContentFile, prepareSnapshot, StagedFiles } from '@firnlake/format'
import { dataFolder } from '@firnlake/format/metadata/table-metadata'
import { ROWS_PER_APPEND } from '../events.js'
import type { Request } from '../operations.js'
import { TABLE_NAME } from './events-table.js'

const ID_FIELD = 1

function idBound(id: number): Map<number, Uint8Array> {
  const bytes = Buffer.alloc(8)
  bytes.writeBigInt64LE(BigInt(id))
  return new Map([[ID_FIELD, bytes]])
}

function entry(folder: string, index: number): ContentFile {
  return {
    content: 'data',
    path: `${folder}/absent-${index}.parquet`,
    format: 'parquet',
    specId: 0,
    partition: [],
    recordCount: ROWS_PER_APPEND,
    sizeInBytes: 4096,
    metrics: {
      columnSizes: new Map(),
      valueCounts: new Map([[ID_FIELD, ROWS_PER_APPEND]]),
      nullCounts: new Map([[ID_FIELD, 0]]),
      nanCounts: new Map(),
      lowerBounds: idBound(index * ROWS_PER_APPEND),
      upperBounds: idBound((index + 1) * ROWS_PER_APPEND - 1),
    },
  }
}

/** Commits files that do not exist, below the public API, since writing so many would take minutes. */
export async function commitEntries(
  { folder, commits, filesEach }: Request<'appendEntries'>,
  entryOf: typeof entry,
): Promise<void> {
  const catalog = await openSqliteCatalog(folder, { create: false, durable: false })
  try {
    for (let commit = 0; commit < commits; commit++) {
      const table = await catalog.loadTable(TABLE_NAME)
      const data = dataFolder(table.metadata)
      const entries = Array.from({ length: filesEach }, (_, index) =>
        entryOf(data, commit * filesEach + index),
      )
      const context = { files: new StagedFiles(catalog.storage), runtime: catalog.runtime }
      await catalog.commit(TABLE_NAME, await prepareSnapshot(table, entries, context))
    }
  } finally {
    await catalog.close()
  }
}

/** Commits absent files that have statistics for `id` alone. */
export function appendEntries(request: Request<'appendEntries'>): Promise<void> {
  return commitEntries(request, entry)
}
