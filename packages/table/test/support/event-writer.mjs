// Writes through a writer as its mode says. Each acknowledged id goes to standard output at once.

import { writeSync } from 'node:fs'
import { pipeline } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { openCatalog } from '../../../firnlake/dist/index.js'

const [folder, mode, first] = process.argv.slice(2)
const catalog = await openCatalog(folder)
const table = await catalog.loadTable('db.t')
const PARTITIONS = 4

function* largeRows() {
  for (let id = 0; id < 300_000; id++) yield { id, v: Buffer.alloc(1000, String(id)).toString() }
}

/** Writes ids from `first` on, without end and without awaiting them. */
async function sendForEver(optionsFor) {
  const writer = table.writer({ flushMs: 5 })
  for (let id = Number(first); ; id++) {
    writer.write({ id }, optionsFor(id)).then(() => writeSync(1, `${id}\n`))
    if (id % 10 === 0) await sleep(1)
  }
}

const MODES = {
  plain: () => sendForEver(() => ({})),
  txn: () => sendForEver((id) => ({ txn: { appId: `partition-${id % PARTITIONS}`, version: id } })),
  pipeline: () => pipeline(largeRows(), table.writer()),
  iterable: () => table.writer().write(largeRows()),
  async close() {
    const writer = table.writer({ flushMs: 600_000 })
    await writer.write({ id: 0 })
    await sleep(20)
    writer.write({ id: 1 })
    await sleep(20)
    await writer.close()
  },
  async forget() {
    const writer = table.writer({ flushMs: 300 })
    await writer.write({ id: 0 })
    await sleep(20)
    writer.write({ id: 1 })
  },
}
await MODES[mode]()
