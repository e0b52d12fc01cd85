import { unescape as unescapePath } from 'node:querystring'
import { fileMetrics } from '@firnlake/data/parquet/file-metrics'
import { ParquetFile } from '@firnlake/data/parquet/parquet-file'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { hasCode, unlessMissing } from '@firnlake/model/errors'
import type { Runtime } from '@firnlake/model/runtime'
import { extendNameMapping } from '@firnlake/model/schema/name-mapping'
import { PULSE_MS } from '@firnlake/model/storage/staged-files'
import type { FoundFile } from '@firnlake/model/storage/storage'
import { HOUR_MS, type KeptFile } from '../clean-up/delete-unneeded-files.js'
import type { ErasureCondition } from './condition.js'
import { RowEraser, type RowSource } from './row-eraser.js'

/** A file without a footer that nothing has touched for this long is taken for what a crashed write left. */
const STILL_MS = 5 * PULSE_MS
/** As for a vacuum, no write is expected to take longer. */
const LONGEST_WRITE_MS = 24 * HOUR_MS
const UNPARTITIONED = { spec: { specId: 0, fields: [] }, fields: [] }

/** What an erasure has found among the files that no version needs. */
export interface Strays {
  readonly tainted: readonly FoundFile[]
  readonly isWriting: boolean
}

/** For a report's `unreached`. */
export const WRITE_IN_PROGRESS =
  'A write is in progress, and its rows were not searched. If any may match, erase again once it has ended.'

/**
 * Of some Parquet files that no version lists, those that hold a matching row, or cannot be read and so may.
 * A file that is still being written is not among them, but sets `isWriting`.
 */
export async function straysWithRows(
  files: readonly FoundFile[],
  condition: ErasureCondition,
  source: RowSource & { readonly runtime: Runtime; readonly signal: AbortSignal | undefined },
): Promise<Strays> {
  const { storage, runtime, signal } = source
  const nameMapping = source.nameMapping ?? extendNameMapping([], condition.schemas[0]!.fields)
  const rows = new RowEraser(condition, { ...source, nameMapping }, signal)

  const judge = async ({ location: path, size }: FoundFile): Promise<'match' | 'clean' | 'unreadable'> => {
    // Other engines leave a partition's column out of its files, and put the value in their folder's name.
    const folders = path.split('/').filter((name) => name.includes('='))
    if (folders.some((name) => condition.mentions(unescapePath(name.slice(name.indexOf('='))))))
      return 'match'
    if (size === 0) return 'clean'
    try {
      const { rowCount: recordCount } = await ParquetFile.open(storage, path)
      const facts = { specId: 0, partition: [], recordCount, sizeInBytes: size, metrics: fileMetrics([], {}) }
      const file = { ...facts, content: 'data', format: 'parquet', path } as const
      return (await rows.find({ file, partitioning: UNPARTITIONED })).length > 0 ? 'match' : 'clean'
    } catch (error) {
      if (hasCode(error, 'FILE_NOT_FOUND')) return 'clean'
      if (hasCode(error, 'CORRUPT_DATA_FILE', 'UNSUPPORTED_FEATURE', 'INVALID_VALUE', 'VALUE_OUT_OF_RANGE'))
        return 'unreadable'
      throw error
    }
  }

  let isWriting = false
  const holdsRows = await mapConcurrently(files, 4, async (file) => {
    const verdict = await judge(file)
    if (verdict !== 'unreadable') return verdict === 'match'
    for (let stillMs = Math.max(0, runtime.now() - file.modifiedMs); ; stillMs += PULSE_MS) {
      const now = await storage.stat(file.location).catch(unlessMissing)
      if (!now) return false
      if (now.size !== file.size || now.modifiedMs > file.modifiedMs) {
        const later = await judge({ ...file, ...now })
        isWriting ||= later === 'unreadable'
        return later === 'match'
      }
      if (stillMs >= STILL_MS) return true
      await runtime.sleep(PULSE_MS)
    }
  })
  return { tainted: files.filter((_, index) => holdsRows[index]), isWriting }
}

/** The orphans to leave while a write is in progress. Their fence would stop every write that began before them, whatever its rows. */
export function sparedForWrite(orphans: readonly FoundFile[], nowMs: number): KeptFile[] {
  const reason = 'deleting it now would fail a write in progress, so erase again once that has ended'
  return orphans
    .filter(({ modifiedMs }) => modifiedMs > nowMs - LONGEST_WRITE_MS)
    .map(({ location }) => ({ file: location, reason }))
}
