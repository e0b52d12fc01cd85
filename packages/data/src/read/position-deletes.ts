import { ALWAYS } from '@firnlake/model/expression/predicate'
import type { ContentFile } from '@firnlake/model/files/content-file'
import { POSITION_DELETE_FIELDS } from '@firnlake/model/schema/metadata-columns'
import type { Storage } from '@firnlake/model/storage/storage'
import { LRUCache } from 'lru-cache'
import { datumReader } from '../arrow/datum-reader.js'
import { damagedFile } from '../parquet/parquet-file.js'
import { readDeletionVector } from '../puffin/deletion-vector.js'
import { MAX_POSITION, unionOfPositions } from './positions.js'
import { readFile } from './read-file.js'

const MAX_CACHED_POSITIONS = 8_000_000
const NAME_MAPPING = POSITION_DELETE_FIELDS.map(({ id, name }) => ({ id, names: [name] }))

type PositionsByPath = ReadonlyMap<string, readonly number[]>

/** Loads position deletes for one scan. A delete file often covers many data files, so it is kept for them. */
export class PositionDeletes {
  readonly #storage: Storage
  #loaded: LRUCache<string, PositionsByPath> | undefined

  constructor(storage: Storage) {
    this.#storage = storage
  }

  /** The deleted rows of a data file, in ascending order. */
  async positionsIn(dataFile: string, deleteFiles: readonly ContentFile[]): Promise<Int32Array> {
    const lists: ArrayLike<number>[] = []
    for (const file of deleteFiles) {
      const isVector = file.format === 'puffin'
      lists.push(
        isVector
          ? await readDeletionVector(this.#storage, file)
          : ((await this.#load(file)).get(dataFile) ?? []),
      )
    }
    return unionOfPositions(lists)
  }

  async #load(file: ContentFile): Promise<PositionsByPath> {
    this.#loaded ??= new LRUCache({ maxSize: MAX_CACHED_POSITIONS })
    const known = this.#loaded.get(file.path)
    if (known) return known

    const byPath = await readPositionDeletes(this.#storage, file)
    this.#loaded.set(file.path, byPath, { size: file.recordCount + 1 })
    return byPath
  }
}

/** The positions in a position delete file, by data file. */
export async function readPositionDeletes(storage: Storage, file: ContentFile): Promise<PositionsByPath> {
  const byPath = new Map<string, number[]>()
  const fields = POSITION_DELETE_FIELDS
  for await (const { batch } of readFile({
    storage,
    file,
    fields,
    nameMapping: NAME_MAPPING,
    predicate: ALWAYS,
  })) {
    const [pathAt, positionAt] = fields.map(({ type }, index) => datumReader(type, batch.children[index]!))
    for (let row = 0; row < batch.length; row++) {
      const [path, position] = [pathAt!(row) as string, Number(positionAt!(row))]
      // As 32 bits, a negative position could become that of a row that was never deleted.
      if (position < 0) throw damagedFile(file.path, `it deletes the position ${position}`)
      if (position <= MAX_POSITION && !byPath.get(path)?.push(position)) byPath.set(path, [position])
    }
  }
  return byPath
}
