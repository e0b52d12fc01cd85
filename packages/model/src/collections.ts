/** The items under their keys, in their order. `Map.groupBy` needs Node.js 21. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>()
  for (const item of items) {
    const key = keyOf(item)
    if (!groups.get(key)?.push(item)) groups.set(key, [item])
  }
  return groups
}

/** Binary search: the first index below `length` that passes a test which all later ones pass too, or else `length`. */
export function firstIndexWhere(length: number, passes: (index: number) => boolean): number {
  let low = 0
  for (let high = length; low < high; ) {
    const middle = (low + high) >>> 1
    if (passes(middle)) high = middle
    else low = middle + 1
  }
  return low
}

/** The items, in their order, in bins that hold no more than `capacity` unless one item alone does. */
export function pack<Item>(
  items: readonly Item[],
  sizeOf: (item: Item) => number,
  capacity: number,
): Item[][] {
  const bins: Item[][] = []
  let room = -1
  for (const item of items) {
    if (sizeOf(item) > room) {
      bins.push([])
      room = capacity
    }
    bins.at(-1)!.push(item)
    room -= sizeOf(item)
  }
  return bins
}

/** The value that a map or a cache holds for a key. If it has none, `create` makes one, which is then stored. */
export function getOrCreate<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: NoInfer<Value>): unknown },
  key: Key,
  create: () => NoInfer<Value>,
): Value {
  let value = map.get(key)
  if (value === undefined) {
    value = create()
    map.set(key, value)
  }
  return value
}
