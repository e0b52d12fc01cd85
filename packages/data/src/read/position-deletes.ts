import { ALWAYS, type ContentFile, POSITION_DELETE_FIELDS, type Storage } from '@firnlake/format'
import { LRUCache } from 'lru-cache'
import { datumReader } from '../arrow/datum-reader.js'
import { readDeletionVector } from './deletion-vector.js'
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
  async positionsIn(dataFile: string, deleteFiles: readonly ContentFile[]): Promise<Float64Array> {
    const lists: ArrayLike<number>[] = []
    for (const file of deleteFiles) {
      const isVector = file.format === 'puffin'
      lists.push(
        isVector
          ? await readDeletionVector(this.#storage, file)
          : ((await this.#load(file)).get(dataFile) ?? []),
      )
    }
    const positions = new Float64Array(lists.reduce((sum, list) => sum + list.length, 0))
    let filled = 0
    for (const list of lists) {
      positions.set(list, filled)
      filled += list.length
    }
    return positions.sort()
  }

  async #load(file: ContentFile): Promise<PositionsByPath> {
    this.#loaded ??= new LRUCache({ maxSize: MAX_CACHED_POSITIONS })
    const known = this.#loaded.get(file.path)
    if (known) return known

    const byPath = new Map<string, number[]>()
    const fields = POSITION_DELETE_FIELDS
    const request = { storage: this.#storage, file, fields, nameMapping: NAME_MAPPING, predicate: ALWAYS }
    for await (const { batch } of readFile(request)) {
      const [pathAt, positionAt] = fields.map(({ type }, index) => datumReader(type, batch.children[index]!))
      for (let row = 0; row < batch.length; row++) {
        const [path, position] = [pathAt!(row) as string, Number(positionAt!(row))]
        if (!byPath.get(path)?.push(position)) byPath.set(path, [position])
      }
    }
    this.#loaded.set(file.path, byPath, { size: file.recordCount + 1 })
    return byPath
  }
}

/** Clears the bytes of `mask`, whose rows start at `start` in their file, for the deleted positions. */
export function clearPositions(mask: Uint8Array, start: number, positions: Float64Array): void {
  let low = 0
  for (let high = positions.length; low < high; ) {
    const middle = (low + high) >>> 1
    if (positions[middle]! < start) low = middle + 1
    else high = middle
  }
  for (; low < positions.length && positions[low]! < start + mask.length; low++)
    mask[positions[low]! - start] = 0
}
