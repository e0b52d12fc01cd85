import { getOrCreate } from '@firnlake/model/collections'
import { type ContentFile, onlyDataFile, partitionKey } from '@firnlake/model/files/content-file'
import type { ManifestEntry } from '@firnlake/model/files/manifest-entry'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import { columnsById } from '@firnlake/model/schema/columns'
import { POSITION_DELETE_FIELDS } from '@firnlake/model/schema/metadata-columns'
import type { Schema } from '@firnlake/model/schema/types'
import { compareBounds } from '@firnlake/model/values/datum'

const PATH_ID = POSITION_DELETE_FIELDS[0].id
const NO_DELETES: readonly ManifestEntry[] = []

/** Finds the delete files that apply to a data file, by the scope rules in https://iceberg.apache.org/spec/#scan-planning */
export class DeleteFileIndex {
  readonly #byDataFile = new Map<string, ManifestEntry[]>()
  readonly #byPartition = new Map<string, ManifestEntry[]>()
  readonly #global: ManifestEntry[] = []
  readonly #isEmpty: boolean
  /** By spec, the positions of the values whose source column is gone. Iceberg Java nulls those in any manifest that it rewrites. */
  readonly #erasable = new Map<number, readonly number[]>()

  /** @param schema The table's current schema. */
  constructor(
    deletes: readonly ManifestEntry[],
    partitioningOf: (specId: number) => Partitioning,
    schema?: Schema,
  ) {
    this.#isEmpty = deletes.length === 0
    const addTo = (index: Map<string, ManifestEntry[]>, key: string, entry: ManifestEntry): void => {
      if (!index.get(key)?.push(entry)) index.set(key, [entry])
    }
    for (const entry of deletes) {
      const { content, specId } = entry.file
      const { fields } = partitioningOf(specId).spec
      const isUnpartitioned = fields.every(({ transform }) => transform.kind === 'void')
      getOrCreate(this.#erasable, specId, () =>
        fields.flatMap(({ sourceId = -1 }, index) =>
          !schema || columnsById(schema).has(sourceId) ? [] : index,
        ),
      )
      const dataFile = onlyDataFile(entry.file)
      if (dataFile !== undefined) addTo(this.#byDataFile, dataFile, entry)
      else if (content === 'equality-deletes' && isUnpartitioned) this.#global.push(entry)
      else addTo(this.#byPartition, this.#keyOf(entry.file), entry)
    }
  }

  /** The delete files to apply when reading a data file. */
  deletesFor({
    file,
    sequenceNumber,
  }: Pick<ManifestEntry, 'file' | 'sequenceNumber'>): readonly ManifestEntry[] {
    if (this.#isEmpty) return NO_DELETES
    const inPartition = this.#byPartition.size > 0 ? this.#inPartitionOf(file) : undefined
    const candidates = [...(this.#byDataFile.get(file.path) ?? []), ...(inPartition ?? []), ...this.#global]
    if (candidates.length === 0) return NO_DELETES
    const path = Buffer.from(file.path)
    // One commit can delete a key and add it again, and can also delete positions of its own new files.
    const applying = candidates.filter((entry) =>
      entry.file.content === 'equality-deletes'
        ? entry.sequenceNumber > sequenceNumber
        : entry.sequenceNumber >= sequenceNumber && mightName(entry.file, path),
    )
    // A deletion vector includes whatever the position delete files before it deleted.
    if (!applying.some((entry) => entry.file.format === 'puffin')) return applying
    return applying.filter(
      (entry) => entry.file.format === 'puffin' || entry.file.content === 'equality-deletes',
    )
  }

  #keyOf(file: ContentFile): string {
    const erasable = this.#erasable.get(file.specId)
    if (!erasable?.length) return partitionKey(file)
    return partitionKey({
      ...file,
      partition: file.partition.filter((_, index) => !erasable.includes(index)),
    })
  }

  #inPartitionOf(file: ContentFile): readonly ManifestEntry[] | undefined {
    const alike = this.#byPartition.get(this.#keyOf(file))
    const erasable = this.#erasable.get(file.specId)
    if (!erasable?.length) return alike
    // A null may be genuine. Positions name their data file, so a wrong match costs nothing; keys would delete live rows.
    return alike?.filter(({ file: { content, partition } }) =>
      erasable.every((index) => {
        const [a = null, b = null] = [partition[index], file.partition[index]]
        if (a !== null && b !== null) return compareBounds(a, b) === 0
        return a === b || content !== 'equality-deletes'
      }),
    )
  }
}

/** Whether a file of position deletes might list this data file, by the bounds of its column of paths. */
function mightName({ referencedDataFile, metrics }: ContentFile, path: Buffer): boolean {
  if (referencedDataFile !== undefined) return true
  const [lower, upper] = [metrics.lowerBounds.get(PATH_ID), metrics.upperBounds.get(PATH_ID)]
  return !(lower && Buffer.compare(path, lower) < 0) && !(upper && Buffer.compare(path, upper) > 0)
}

/** The delete files that apply to any of these data files. A flat list with repeats could have millions of items. */
export function distinctDeletes(
  tasks: readonly { readonly deletes: readonly ManifestEntry[] }[],
): Set<ManifestEntry> {
  const distinct = new Set<ManifestEntry>()
  for (const { deletes } of tasks) for (const entry of deletes) distinct.add(entry)
  return distinct
}
