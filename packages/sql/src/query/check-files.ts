import { statSync } from 'node:fs'
import { ParquetFile } from '@firnlake/data/parquet/parquet-file'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { throwIfAborted } from '@firnlake/model/errors'
import type { Storage } from '@firnlake/model/storage/storage'
import { LRUCache } from 'lru-cache'
import type { NativeFiles } from './file-layouts.js'

// DuckDB checks Zstandard's checksums, and none of Parquet's. So the columns that it is about to read are
// checked here first: https://github.com/apache/parquet-format#checksumming

const FILES_AT_ONCE = 4

/** The columns of a file whose checksums were right, and the file's inode, size and time of change back then. */
interface Check {
  readonly stamp: string | undefined
  readonly columns: Set<string>
}

/** A write to a file shows in its stamp, but a disk's decay does not, so a check also lapses after a minute. */
const checks = new LRUCache<string, Check>({ max: 50_000, ttl: 60_000, ttlResolution: 0 })

/** Raises `CORRUPT_DATA_FILE` if a file's footer, or its column for one of the fields at these positions, fails a checksum. */
export async function checkFiles(
  storage: Storage,
  { tasks, paths, names }: NativeFiles,
  positions: readonly number[],
  signal: AbortSignal | undefined,
): Promise<void> {
  const wanted = positions.flatMap((position) => names[position] ?? [])
  await mapConcurrently([...tasks.entries()], FILES_AT_ONCE, async ([index, { file }]) => {
    throwIfAborted(signal)
    const path = paths[index]!
    const stamp = stampOf(path)
    const earlier = checks.get(path)
    const check = earlier && earlier.stamp === stamp ? earlier : { stamp, columns: new Set<string>() }
    const unchecked = new Set(wanted.filter((name) => !check.columns.has(name)))
    if (check === earlier && unchecked.size === 0) return

    const parquet = await ParquetFile.open(storage, file.path)
    await parquet.checkColumns(
      parquet.columns.filter(({ element }) => unchecked.has(element.name)),
      signal,
    )
    for (const name of unchecked) check.columns.add(name)
    if (check !== earlier) checks.set(path, check)
  })
}

/** Uses `ctime`, since a tool that changes a file can set its `mtime` back. */
function stampOf(path: string): string | undefined {
  const status = statSync(path, { bigint: true, throwIfNoEntry: false })
  return status && `${status.ino} ${status.size} ${status.ctimeNs}`
}
