const SEEDS_LISTED = 10

/** Counts what runs went through, which shows that they got anywhere. */
export class Tally {
  counts = new Map()
  /** The seeds that failed, by what went wrong. */
  failures = new Map()

  get failed() {
    return [...this.failures.values()].reduce((sum, seeds) => sum + seeds.length, 0)
  }

  add(name, count = 1) {
    this.counts.set(name, (this.counts.get(name) ?? 0) + count)
  }

  addRun({ operations, replay, faults = [], story = [] }) {
    for (const name of story) this.add(name)
    for (const [name, count] of Object.entries(replay.counts)) this.add(name, count)
    for (const { name } of faults) this.add(`fault: ${name}`)
    for (const { id, kind, end, error } of operations) {
      const fate = replay.landings.has(id) ? 'landed' : 'absent'
      this.add('operations')
      if (end === undefined) this.add(`cut off: ${fate}`)
      else if (error?.code === 'COMMIT_STATE_UNKNOWN') this.add(`unknown outcome: ${fate}`)
      else this.add(error ? `error: ${error.code}` : `done: ${kind}`)
    }
  }

  addFailure(seed, what) {
    if (!this.failures.has(what)) this.failures.set(what, [])
    this.failures.get(what).push(seed)
    return this
  }

  addTally({ counts, failures }) {
    for (const [name, count] of counts) this.add(name, count)
    for (const [what, seeds] of failures) for (const seed of seeds) this.addFailure(seed, what)
  }

  toString() {
    const line = (count, name) => `${String(count).padStart(9)}  ${name}`
    const first = (seeds) => seeds.toSorted((a, b) => a - b).slice(0, SEEDS_LISTED)
    return [
      ...[...this.counts.keys()].sort().map((name) => line(this.counts.get(name), name)),
      ...Array.from(this.failures, ([what, seeds]) =>
        line(seeds.length, `FAILED: ${what} (seeds ${first(seeds).join(', ')})`),
      ),
    ].join('\n')
  }
}
