import { ALWAYS } from '@firnlake/model/expression/predicate'
import { settings } from '@firnlake/model/properties/table-properties'
import { bytesOf, planRounds, settling } from '@firnlake/planner/compaction/bin-packing'
import type { TableAdapter } from '../adapter/table-adapter.js'
import { MIN_INPUT_FILES } from '../maintenance/maintain.js'

const SMALLEST_BOUND = 4 * 1024
const GROWTH = 4

/** The number of data files of at least `from` bytes and less than `below`. */
export interface SizeBucket {
  readonly from: number
  readonly below: number
  readonly files: number
}

/** The files that a scan of the current version reads. */
export interface FilesHealth {
  readonly dataFiles: number
  /** Includes files that lie outside the table's folders. */
  readonly dataBytes: number
  /** Each deletion vector counts as one. */
  readonly deleteFiles: number
  readonly targetFileBytes: number
  /** In buckets that grow fourfold, from the smallest file's to the largest's. */
  readonly sizes: readonly SizeBucket[]
  /** The data files that `maintain` would rewrite, as they are small or have deletes. */
  readonly filesToRewrite: number
  readonly bytesToRewrite: number
  readonly filesWithDeletes: number
}

/** Counts the live files, and plans their compaction by the rules of `maintain`. */
export async function liveFiles(
  table: TableAdapter,
  properties: Readonly<Record<string, string>>,
  signal: AbortSignal | undefined,
): Promise<FilesHealth> {
  const targetFileBytes = settings.targetFileBytes(properties)
  const { specId, plan } = await table.resolve({})
  const { tasks } = await plan(ALWAYS, signal)
  const { entries } = await table.listFiles({}, signal)
  const rules = { targetBytes: targetFileBytes, minInputFiles: MIN_INPUT_FILES, reorders: false, specId }
  const rewrites = planRounds(settling(tasks, rules), rules).flat(2)
  return {
    dataFiles: tasks.length,
    dataBytes: bytesOf(tasks),
    deleteFiles: entries.filter(({ file }) => file.content !== 'data').length,
    targetFileBytes,
    sizes: sizeBuckets(tasks.map(({ file }) => file.sizeInBytes)),
    filesToRewrite: rewrites.length,
    bytesToRewrite: bytesOf(rewrites),
    filesWithDeletes: tasks.filter(({ deletes }) => deletes.length > 0).length,
  }
}

/** Counts sizes in buckets that grow fourfold, from the smallest file's bucket to the largest file's. */
export function sizeBuckets(sizes: readonly number[]): SizeBucket[] {
  const buckets: SizeBucket[] = []
  for (
    let [rest, from, below] = [sizes, 0, SMALLEST_BOUND];
    rest.length > 0;
    [from, below] = [below, below * GROWTH]
  ) {
    const larger = rest.filter((size) => size >= below)
    if (larger.length < sizes.length) buckets.push({ from, below, files: rest.length - larger.length })
    rest = larger
  }
  return buckets
}
