/** Seeded randomness (sfc32). Every choice in a run comes from one of these. */
export class Random {
  #state

  constructor(seed) {
    this.#state = Int32Array.of(0x9e3779b9, seed, seed / 2 ** 32, 1)
    for (let round = 0; round < 15; round++) this.fraction()
  }

  /** From 0 up to 1. */
  fraction() {
    const state = this.#state
    const sum = (state[0] + state[1] + state[3]++) | 0
    state[0] = state[1] ^ (state[1] >>> 9)
    state[1] = state[2] + (state[2] << 3)
    state[2] = ((state[2] << 21) | (state[2] >>> 11)) + sum
    return (sum >>> 0) / 2 ** 32
  }

  /** A whole number, both ends included. */
  between(least, most) {
    return least + Math.floor(this.fraction() * (most - least + 1))
  }

  chance(probability) {
    return this.fraction() < probability
  }

  pick(items) {
    return items[this.between(0, items.length - 1)]
  }

  /** A key of the object, whose values are the weights. */
  weighted(weights) {
    return this.pick(Object.entries(weights).flatMap(([key, weight]) => Array(weight).fill(key)))
  }

  bytes(length) {
    return new Uint8Array(length).map(() => this.between(0, 255))
  }
}
