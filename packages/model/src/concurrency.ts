import { setImmediate } from 'node:timers/promises'
import pMap from 'p-map'
import { abortError, throwIfAborted } from './errors.js'

const MAX_BUSY_MS = 20
const ITEMS_PER_STEP = 1000

let resumedMs = 0
let pause: Promise<void> | undefined

/**
 * Runs one step of a long job. Awaiting alone never returns to the event loop, so whenever such steps
 * have kept the thread for a while, the caller's timers and sockets go first.
 */
export async function sharingThread<Result>(step: () => Result | Promise<Result>): Promise<Result> {
  while (performance.now() - resumedMs > MAX_BUSY_MS) {
    pause ??= setImmediate().then(() => {
      pause = undefined
      resumedMs = performance.now()
    })
    await pause
  }
  return step()
}

/** Maps any number of items, each in microseconds, sharing the thread if they are many. */
export async function mapInSteps<In, Out>(items: readonly In[], map: (item: In) => Out): Promise<Out[]> {
  const results: Out[] = []
  const step = (): void => {
    const end = Math.min(items.length, results.length + ITEMS_PER_STEP)
    while (results.length < end) results.push(map(items[results.length]!))
  }
  step()
  while (results.length < items.length) await sharingThread(step)
  return results
}

/** Filters any number of items, sharing the thread if they are many. */
export async function filterInSteps<Item>(
  items: readonly Item[],
  keeps: (item: Item) => boolean,
): Promise<Item[]> {
  const kept: Item[] = []
  await mapInSteps(items, (item) => keeps(item) && kept.push(item))
  return kept
}

/**
 * Maps with at most `limit` calls in flight, keeping the order. After a failure it starts no more and
 * waits for the rest, so that a caller who cleans up is not racing with them.
 */
export async function mapConcurrently<In, Out>(
  items: readonly In[],
  limit: number,
  map: (item: In) => Promise<Out>,
): Promise<Out[]> {
  const results = new Array<Out>(items.length)
  const failures: unknown[] = []
  const run = async (item: In, index: number): Promise<void> => {
    try {
      if (failures.length === 0) results[index] = await map(item)
    } catch (error) {
      failures.push(error)
    }
  }
  // Unlike p-limit, this takes the items one by one, so half a million files do not queue up at once.
  await pMap(items, run, { concurrency: limit })
  if (failures.length > 0) throw failures[0]
  return results
}

/** The items of a source that may wait for ever for its next, until the signal fires. */
export async function* abortable<Item>(
  source: AsyncIterable<Item>,
  signal: AbortSignal | undefined,
): AsyncGenerator<Item> {
  if (!signal) return yield* source
  const iterator = source[Symbol.asyncIterator]()
  let interrupt: ((error: unknown) => void) | undefined
  const onAbort = (): void => interrupt?.(abortError(signal))
  signal.addEventListener('abort', onAbort)
  try {
    for (;;) {
      throwIfAborted(signal)
      const next = await new Promise<IteratorResult<Item>>((resolve, reject) => {
        interrupt = reject
        iterator.next().then(resolve, reject)
      })
      interrupt = undefined
      if (next.done) return
      yield next.value
    }
  } finally {
    signal.removeEventListener('abort', onAbort)
    // A source in the middle of a step cannot close before that ends, so it is not waited for.
    const closing = Promise.resolve(iterator.return?.()).catch(() => undefined)
    if (!interrupt) await closing
  }
}
