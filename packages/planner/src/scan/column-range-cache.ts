import type { ManifestFile } from '@firnlake/format/manifest/manifest-file'
import { getOrCreate } from '@firnlake/model/collections'
import type { ValueRange } from '@firnlake/model/expression/might-match'
import { type Field, typeName } from '@firnlake/model/schema/types'
import type { Storage } from '@firnlake/model/storage/storage'
import { compareDatums, type Datum } from '@firnlake/model/values/datum'
import { LRUCache } from 'lru-cache'

// A manifest list bounds only partition values, so a filter on any other column has to read every manifest.
// But manifests never change, so a plan caches the column's range in each, and later plans prune manifests by it.

const BUDGET_BYTES = 16 * 2 ** 20
const BYTES_PER_RANGE = 400

/** One column's values across all the live files of a manifest. */
interface CachedRange {
  readonly files: number
  readonly range: ValueRange
}

const cachesByStorage = new WeakMap<Storage, LRUCache<string, CachedRange>>()

function keyOf({ path, length }: ManifestFile, { id, type }: Field): string {
  return `${id} ${typeName(type)} ${length} ${path}`
}

/** The range of a column in a manifest, if an earlier plan on this storage worked it out. */
export function cachedRange(storage: Storage, manifest: ManifestFile, field: Field): CachedRange | undefined {
  return cachesByStorage.get(storage)?.get(keyOf(manifest, field))
}

/** Works out a column's range while a manifest is read. */
export class ColumnRangeBuilder {
  readonly field: Field
  #files = 0
  #lower: Datum | undefined
  #upper: Datum | undefined
  #mayHaveNull = false
  #mayHaveNaN = false
  #mayHaveValue = false

  constructor(field: Field) {
    this.field = field
  }

  /** Takes in one file's range. */
  add({ lower, upper, mayHaveNull, mayHaveNaN, mayHaveValue }: ValueRange = UNKNOWN): void {
    this.#files++
    this.#mayHaveNull ||= mayHaveNull
    this.#mayHaveNaN ||= mayHaveNaN
    if (!mayHaveValue) return
    // `mightMatch` distrusts a file's inverted or NaN bounds. Merged with others they would look sound, so drop both.
    const isInverted = lower !== undefined && upper !== undefined && compareDatums(lower, upper) > 0
    const isSound = !isInverted && !Number.isNaN(lower) && !Number.isNaN(upper)
    this.#lower = isSound ? this.#outer(this.#lower, lower, -1) : undefined
    this.#upper = isSound ? this.#outer(this.#upper, upper, 1) : undefined
    this.#mayHaveValue = true
  }

  /** Caches the range for later plans. Every live file must have been added. */
  remember(storage: Storage, manifest: ManifestFile): void {
    const cache = getOrCreate(cachesByStorage, storage, () => new LRUCache({ maxSize: BUDGET_BYTES }))
    // A binary bound is a view of the manifest's bytes. Copy it, or the cache would keep the whole manifest in memory.
    const [lower, upper] = [this.#lower, this.#upper].map((bound) =>
      typeof bound === 'object' ? new Uint8Array(bound) : bound,
    )
    const range = {
      lower,
      upper,
      mayHaveNull: this.#mayHaveNull,
      mayHaveNaN: this.#mayHaveNaN,
      mayHaveValue: this.#mayHaveValue,
    }
    const key = keyOf(manifest, this.field)
    const size = BYTES_PER_RANGE + 2 * (key.length + lengthOf(lower) + lengthOf(upper))
    cache.set(key, { files: this.#files, range }, { size })
  }

  #outer(sofar: Datum | undefined, next: Datum | undefined, outward: 1 | -1): Datum | undefined {
    if (!this.#mayHaveValue) return next
    if (sofar === undefined || next === undefined) return undefined
    return compareDatums(next, sofar) * outward > 0 ? next : sofar
  }
}

const UNKNOWN: ValueRange = { mayHaveNull: true, mayHaveNaN: true, mayHaveValue: true }

function lengthOf(bound: Datum | undefined): number {
  return typeof bound === 'string' || typeof bound === 'object' ? bound.length : 0
}
