import { openSqliteCatalog } from '@firnlake/catalog'
// The package as it ships takes no clock, so this is the same code before it is bundled.
import type { Catalog, Format, Table, Writer } from '../../../firnlake/dist/index.js'
import { catalogOn } from '../../../firnlake/dist/open-catalog.js'
import { eventRows } from '../events.js'
import type { Reply, Request } from '../operations.js'
import { datedStorage } from './dated-storage.js'
import { SCHEMA, TABLE_NAME } from './events-table.js'
import { SkippingClock } from './skipping-clock.js'
import { Tally } from './tally.js'

const METADATA = /[\\/](metadata|_delta_log|_firnlake)[\\/]/

interface Parts {
  readonly clock: SkippingClock
  readonly catalog: Catalog
  readonly table: Table
  readonly largest: { bytes: number }
}

/** A writer whose commits are spread over weeks of an injected clock. */
export class SoakWriter {
  readonly #parts: Parts
  readonly #plan: Request<'startSoak'>
  readonly #writer: Writer
  readonly #tally = new Tally()
  #writes = 0

  static async create(format: Format, plan: Request<'startSoak'>): Promise<SoakWriter> {
    const [clock, largest] = [new SkippingClock(plan.startMs), { bytes: 0 }]
    const storage = datedStorage(clock, (path, bytes) => {
      if (METADATA.test(path.slice(plan.folder.length))) largest.bytes = Math.max(largest.bytes, bytes)
    })
    const catalog = catalogOn(await openSqliteCatalog(plan.folder, { runtime: clock, storage }))
    await catalog.createTable(TABLE_NAME, { schema: SCHEMA, format })
    return new SoakWriter({ clock, catalog, largest, table: await catalog.loadTable(TABLE_NAME) }, plan)
  }

  private constructor(parts: Parts, plan: Request<'startSoak'>) {
    this.#parts = parts
    this.#plan = plan
    this.#writer = parts.table.writer()
  }

  async commit(count: number): Promise<Reply<'soak'>> {
    const { startMs, gapMs, rowsEach } = this.#plan
    const latenciesMs: number[] = []
    let upkeepMs = 0
    while (latenciesMs.length < count) {
      const rows = eventRows(this.#writes++ * rowsEach, rowsEach)
      const start = performance.now()
      this.#tally.add(await this.#writer.write(rows))
      const end = performance.now()
      await this.#parts.clock.passUntil(startMs + this.#writes * gapMs)
      latenciesMs.push(end - start)
      upkeepMs += performance.now() - end
    }
    return { latenciesMs, upkeepMs }
  }

  async scan(): Promise<Reply<'scanSoak'>> {
    let rows = 0
    const start = performance.now()
    for await (const batch of this.#parts.table.scan()) rows += batch.numRows
    return { ms: performance.now() - start, rows }
  }

  async close(): Promise<Reply<'endSoak'>> {
    await this.#writer.close()
    await this.#parts.catalog.close()
    return { ...this.#tally.written, largestMetadataBytes: this.#parts.largest.bytes }
  }
}
