/** A value, and the line that it is on. */
export interface Sighting {
  readonly line: number
  readonly text: string
}

/** Narrows down which of some conventions, such as the orders of a date, a column's values follow. */
export class Readings<Convention extends string> {
  /** The conventions that every value so far allows. */
  possible: readonly Convention[]
  /** The first value that ruled a convention out. */
  narrowedBy: Sighting | undefined
  /** For each pair of conventions, the first value that they read differently. */
  readonly #doubts = new Map<string, Sighting>()

  constructor(conventions: readonly Convention[]) {
    this.possible = conventions
  }

  /** Gives a value as each possible convention reads it, and rules out those that cannot, unless none can. */
  add(sighting: Sighting, read: (convention: Convention) => string | undefined): (string | undefined)[] {
    const { possible } = this
    const results = possible.map(read)
    if (results.every((result) => result === results[0])) return results
    this.possible = possible.filter((_, index) => results[index] !== undefined)
    if (this.possible.length < possible.length) this.narrowedBy ??= sighting
    for (const [index, first] of possible.entries()) {
      for (const [other, second] of possible.entries()) {
        if (results[index] !== results[other] && !this.#doubts.has(first + second))
          this.#doubts.set(first + second, sighting)
      }
    }
    return results
  }

  /** Whether some value has ruled a convention out. */
  get isNarrowed(): boolean {
    return this.narrowedBy !== undefined
  }

  /** A value whose meaning depends on which of these conventions holds. */
  doubtAmong(conventions: readonly Convention[]): Sighting | undefined {
    return conventions.map((other) => this.#doubts.get(conventions[0] + other)).find((doubt) => doubt)
  }
}
