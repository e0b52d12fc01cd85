import { throwIfAborted } from '@firnlake/model/errors'
import { Physical, type SchemaElement } from '../parquet/metadata/footer.js'
import type { ParquetFile } from '../parquet/parquet-file.js'
import { flatten } from '../parquet/parquet-schema.js'

/**
 * The INT96 leaves that would lose digits as microseconds, which only their values show. Those that are to be read
 * `inNanoseconds` lose none, but raise an error if they do not fit.
 */
export async function leavesCutByMicroseconds(
  file: ParquetFile,
  inNanoseconds?: ReadonlySet<SchemaElement>,
  signal?: AbortSignal,
): Promise<Set<SchemaElement>> {
  const cut = new Set<SchemaElement>()
  for (const group of file.footer.rowGroups) {
    const columns = file.columns.filter((column) =>
      flatten(column).some((element) => element.type === Physical.int96 && !cut.has(element)),
    )
    if (columns.length === 0) break
    for await (const _ of file.readRowGroup(group, {
      columns,
      inNanoseconds,
      onCut: (leaf) => cut.add(leaf),
    }))
      throwIfAborted(signal)
  }
  return cut
}
