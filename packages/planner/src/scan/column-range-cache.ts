import type { ManifestFile } from '@firnlake/format/manifest/manifest-file'
import type { ValueRange } from '@firnlake/model/expression/might-match'
import { type Field, typeName } from '@firnlake/model/schema/types'
import type { Storage } from '@firnlake/model/storage/storage'
import { compareDatums, type Datum } from '@firnlake/model/values/datum'
import { LRUCache } from 'lru-cache'

// A manifest list bounds only partition values, so a filter on any other column has to read every manifest.
// Manifests never change, so what a plan learns of a column's range in each lets later plans pass them over.

const BUDGET_BYTES = 16 * 2 ** 20
const BYTES_PER_SPAN = 400

/** One column's values across all the live files of a manifest. */
export interface ColumnSpan {
  readonly files: number
  readonly range: ValueRange
}

const spansByStorage = new WeakMap<Storage, LRUCache<string, ColumnSpan>>()

function keyOf({ path, length }: ManifestFile, { id, type }: Field): string {
  return `${id} ${typeName(type)} ${length} ${path}`
}

/** What an earlier plan on this storage found. */
export function knownSpan(storage: Storage, manifest: ManifestFile, field: Field): ColumnSpan | undefined {
  return spansByStorage.get(storage)?.get(keyOf(manifest, field))
}

/** Works out a column's span while a manifest is read. */
export class SpanBuilder {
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
    // The bounds that `mightMatch` would not believe must not hide among sound ones.
    const isInverted = lower !== undefined && upper !== undefined && compareDatums(lower, upper) > 0
    const isSound = !isInverted && !Number.isNaN(lower) && !Number.isNaN(upper)
    this.#lower = isSound ? this.#outer(this.#lower, lower, -1) : undefined
    this.#upper = isSound ? this.#outer(this.#upper, upper, 1) : undefined
    this.#mayHaveValue = true
  }

  /** Keeps the span for later plans. Every live file must have been added. */
  remember(storage: Storage, manifest: ManifestFile): void {
    const spans = spansByStorage.get(storage) ?? new LRUCache<string, ColumnSpan>({ maxSize: BUDGET_BYTES })
    spansByStorage.set(storage, spans)
    // Bytes are a view of the manifest, which they would keep in memory.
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
    const size = BYTES_PER_SPAN + 2 * (key.length + lengthOf(lower) + lengthOf(upper))
    spans.set(key, { files: this.#files, range }, { size })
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
