import type { Batch } from '../arrow/column.js'
import { concatInSteps } from '../arrow/steps.js'

/** Batches that wait until there are enough of them for the next step of a write. */
export class HeldRows {
  rowCount = 0
  bytes = 0
  #batches: Batch[] = []

  add(batch: Batch, bytes: number): void {
    this.#batches.push(batch)
    this.rowCount += batch.length
    this.bytes += bytes
  }

  /** Gives up all the rows, as one batch. A lone batch comes back as it was added. */
  async take(): Promise<Batch | undefined> {
    const batches = this.#batches
    this.#batches = []
    this.rowCount = 0
    this.bytes = 0
    return batches.length > 1 ? concatInSteps(batches) : batches[0]
  }
}
