import { FirnlakeError } from '@firnlake/model/errors'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import type { ManifestEntry } from '@firnlake/model/files/manifest-entry'
import { columnsById, listColumns, pruneFields } from '@firnlake/model/schema/columns'
import type { NameMapping } from '@firnlake/model/schema/name-mapping'
import { type Field, isPrimitive } from '@firnlake/model/schema/types'
import type { Storage } from '@firnlake/model/storage/storage'
import { tupleKey } from '@firnlake/model/values/datum'
import type { Batch } from '../arrow/column.js'
import { fieldReader } from '../arrow/datum-reader.js'
import { readFile } from './read-file.js'

/** The keys deleted from one partition by one set of columns, each with the latest commit that deleted it. */
interface DeletedKeys {
  readonly ids: readonly number[]
  /** A key may be in several of the maps, which are filled one after another. */
  readonly latestDeletes: Map<string, number>[]
}

/** The most entries that a `Map` takes. */
const MAX_MAP_SIZE = 2 ** 24

/**
 * Loads the equality deletes of one snapshot. A row then costs one look-up, however many delete files there
 * are. Their keys are pooled, so use one instance for one snapshot only: a later snapshot's keys would delete too much.
 * https://iceberg.apache.org/spec/#equality-delete-files
 */
export class EqualityDeletes {
  readonly #storage: Storage
  readonly #nameMapping: NameMapping | undefined
  readonly #sets = new Map<string, DeletedKeys>()
  /** A delete file from a streaming writer can apply to thousands of data files, so finding it again must be quick. */
  readonly #loaded = new Map<ManifestEntry, DeletedKeys>()

  constructor(storage: Storage, nameMapping: NameMapping | undefined) {
    this.#storage = storage
    this.#nameMapping = nameMapping
  }

  /** The sets of keys that hold these delete files. `fields` must include all their columns. */
  async load(deletes: readonly ManifestEntry[], fields: readonly Field[]): Promise<DeletedKeys[]> {
    const sets = new Set<DeletedKeys>()
    for (const entry of deletes) sets.add(this.#loaded.get(entry) ?? (await this.#loadFile(entry, fields)))
    return [...sets]
  }

  async #loadFile(entry: ManifestEntry, fields: readonly Field[]): Promise<DeletedKeys> {
    const { file, sequenceNumber } = entry
    const ids = (file.equalityIds ?? []).toSorted((a, b) => a - b)
    if (ids.length === 0 || !ids.every((id) => columnsById({ fields }).get(id)?.repeated === false)) {
      throw new FirnlakeError(
        'CORRUPT_MANIFEST',
        `The delete file ${file.path} is listed with the columns [${ids}], which the table never had. Roll back to a snapshot that does not use it.`,
        { file: file.path },
      )
    }
    const scope = tupleKey([ids.join(), file.specId, ...file.partition])
    const set = this.#sets.get(scope) ?? { ids, latestDeletes: [new Map<string, number>()] }
    this.#sets.set(scope, set)

    const keyFields = pruneFields(fields, new Set(ids))
    const request = {
      storage: this.#storage,
      file,
      fields: keyFields,
      nameMapping: this.#nameMapping,
      predicate: ALWAYS,
    }
    for await (const { batch } of readFile(request)) {
      const keyAt = keyReader(batch, keyFields, ids)
      for (let row = 0; row < batch.length; row++) {
        const key = keyAt(row)
        if (set.latestDeletes[0]!.size === MAX_MAP_SIZE) set.latestDeletes.unshift(new Map())
        const latest = set.latestDeletes[0]!
        latest.set(key, Math.max(sequenceNumber, latest.get(key) ?? 0))
      }
    }
    this.#loaded.set(entry, set)
    return set
  }
}

/** Clears the bytes of `mask` for rows whose key was deleted after they were written. */
export function clearDeletedKeys(
  mask: Uint8Array,
  rows: { readonly batch: Batch; readonly fields: readonly Field[]; readonly sequenceNumber: number },
  { ids, latestDeletes }: DeletedKeys,
): void {
  const keyAt = keyReader(rows.batch, rows.fields, ids)
  for (const latest of latestDeletes)
    for (let row = 0; row < mask.length; row++) {
      if (mask[row] && (latest.get(keyAt(row)) ?? 0) > rows.sequenceNumber) mask[row] = 0
    }
}

/** Unlike in SQL, a null here equals a null. A struct is compared by all that is in it. */
export function keyReader(
  batch: Batch,
  fields: readonly Field[],
  ids: readonly number[],
): (row: number) => string {
  const columns = listColumns(ids.map((id) => columnsById({ fields }).get(id)!.field))
  const readers = columns.map(({ field }) => {
    const { type, name } = field
    if (type.kind !== 'struct' && !isPrimitive(type)) {
      throw new FirnlakeError(
        'UNSUPPORTED_FEATURE',
        `The table has equality deletes on the ${type.kind} column ${name}. Compact it with the engine that wrote them.`,
        { column: name },
      )
    }
    return fieldReader(batch, fields, field)
  })

  return (row) => tupleKey(readers.map((read) => read(row)))
}
