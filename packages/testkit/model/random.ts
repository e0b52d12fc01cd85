/** Repeatable choices. The same seed text gives the same ones on every machine. */
export function seededRandom(seed) {
  let state = [...seed].reduce((hash, letter) => Math.imul(hash, 31) + letter.codePointAt(0), 7)
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    return Math.floor((state / 2 ** 32) * limit)
  }
  const pick = (items) => items[below(items.length)]
  return {
    below,
    pick,
    chance: (share) => below(1000) < share * 1000,
    /** From `least` to `most` results of `make`. */
    several: (least, most, make) => Array.from({ length: least + below(most - least + 1) }, make),
    weighted: (items) => pick(items.flatMap((item) => Array(item.weight).fill(item))),
  }
}
