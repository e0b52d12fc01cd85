import { firstIndexWhere } from '@firnlake/model/collections'

// A position is a row's number within its file. Lists of them are kept in ascending order.

/** The most rows that a file with deletes may have. */
export const MAX_POSITION = 2 ** 31 - 1

/** The positions that are in any of the lists, each once. */
export function unionOfPositions(lists: readonly ArrayLike<number>[]): Int32Array {
  const all = joinLists(lists).sort()
  return all.filter((position, index) => position !== all[index - 1])
}

/** Lists of whole numbers, end to end. */
export function joinLists(lists: readonly ArrayLike<number>[]): Int32Array {
  const all = new Int32Array(lists.reduce((sum, list) => sum + list.length, 0))
  let filled = 0
  for (const list of lists) {
    all.set(list, filled)
    filled += list.length
  }
  return all
}

/** How many of the positions come before `position`. */
export function countBefore(positions: Int32Array, position: number): number {
  return firstIndexWhere(positions.length, (index) => positions[index]! >= position)
}

/** The positions among `length` rows from `start`, counted from there. */
export function positionsWithin(positions: Int32Array, start: number, length: number): Int32Array {
  return positions
    .subarray(countBefore(positions, start), countBefore(positions, start + length))
    .map((position) => position - start)
}

/** Where positions are once the rows at `removed` have left their file. Those that have left are left out. */
export function shiftPositions(positions: Int32Array, removed: Int32Array): Int32Array {
  return positions
    .filter((position) => removed[countBefore(removed, position)] !== position)
    .map((position) => position - countBefore(removed, position))
}
