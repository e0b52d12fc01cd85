import type { EngineName } from './engine.js'
import type { Worker } from './worker.js'
import type { Bench } from './workload.js'

/** Python compiles nothing as it runs, and Java takes long over it. */
const APPENDS: Readonly<Record<EngineName, number>> = {
  firnlake: 30,
  'firnlake-delta': 30,
  'delta-rs': 30,
  pyiceberg: 3,
  'iceberg-java': 200,
  ducklake: 30,
}
const JAVA_MS = 2000

/** Appends to a table of the worker's own, so that lazy imports and first compilation are off the clock. */
export async function warmUpAppends({ scratch, quick }: Bench, worker: Worker): Promise<void> {
  const count = quick ? 2 : APPENDS[worker.engine]
  await worker.call('create', { folder: scratch.folder() })
  await worker.call('load', { file: scratch.events(count), from: 0, count })
  await worker.call('append', {})
}

/** Writes and reads a few rows of a table of the worker's own, so that lazy imports are off the clock. */
export async function warmUpImports({ scratch }: Bench, worker: Worker): Promise<void> {
  await worker.call('create', { folder: scratch.folder() })
  await worker.call('load', { file: scratch.events(1), from: 0, count: 1 })
  await worker.call('write', {})
  await worker.call('scan', {})
}

/** Appends to a table of the worker's own, and then writes to it through a writer. Ours only. */
export async function warmUpWriter(bench: Bench, worker: Worker): Promise<void> {
  await warmUpAppends(bench, worker)
  for (const through of ['append', 'writer'] as const)
    await worker.call('writeEach', { through, firstId: 0, writes: bench.quick ? 2 : 30, rowsEach: 1 })
}

/** Repeats a short call for some seconds if the worker is Java, which the usual few calls would leave cold. */
export async function warmUpJava(
  { quick }: Bench,
  { engine }: Worker,
  call: () => Promise<unknown>,
): Promise<void> {
  if (engine !== 'iceberg-java' || quick) return
  for (const end = performance.now() + JAVA_MS; performance.now() < end; ) await call()
}
