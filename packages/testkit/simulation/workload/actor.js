/**
 * Plays a role, in a simulated process or a real one. `client` has the `catalog`, `sql` and `now`. The
 * journal hears of each operation before it starts and after it ends, so one that a crash cuts off stays open.
 */
export class Actor {
  #count = 0
  #tables = new Map()

  constructor({ name, role, workload, client, random, journal }) {
    Object.assign(this, { name, role, workload, client, random, journal })
  }

  /** One operation, of the role's choosing unless told. `round` counts up over the run. */
  async act(
    round,
    kind = this.random.weighted(this.workload.roles[this.role]),
    table = this.random.weighted({ x: 3, y: 1 }),
  ) {
    const { random, client, workload } = this
    let snapshot
    if (workload.aimed.includes(kind)) {
      snapshot = random.pick((await this.perform({ kind: 'history', table })) ?? [])
      if (!snapshot) return
    }
    const nowMs = client.now()
    const drawn = workload.drawArguments(kind, { random, table, snapshot, nowMs, round })
    await this.perform({ kind, table, ...drawn })
  }

  /** Resolves to the result, or to `undefined` after an error. */
  async perform(drawn) {
    const operation = { id: `${this.name}.${++this.#count}`, ...drawn }
    const end = this.journal.begin(operation)
    const outcome = await this.#table(operation.table)
      .then((table) => this.workload.perform[operation.kind](table, operation, this.client))
      .then(
        (result) => ({ result }),
        (error) => ({ error: { code: error.code, message: error.message, stack: error.stack } }),
      )
    end(outcome)
    return outcome.result
  }

  async #table(name) {
    if (!this.#tables.has(name)) this.#tables.set(name, await this.client.catalog.loadTable(`db.${name}`))
    return this.#tables.get(name)
  }
}
