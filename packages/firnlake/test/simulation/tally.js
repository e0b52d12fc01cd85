/** Counts what runs went through, which shows that they got anywhere. */
export class Tally {
  counts = new Map()

  add(name, count = 1) {
    this.counts.set(name, (this.counts.get(name) ?? 0) + count)
  }

  addRun({ operations, replay, faults = [] }) {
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

  toString() {
    const names = [...this.counts.keys()].sort()
    return names.map((name) => `${String(this.counts.get(name)).padStart(9)}  ${name}`).join('\n')
  }
}
