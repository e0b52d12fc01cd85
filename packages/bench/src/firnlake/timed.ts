import type { Timed } from '../operations.js'

const TICK_MS = 2

/** Times a call, and the longest that it kept a timer from firing. */
export async function timed(call: () => Promise<unknown>): Promise<Timed> {
  const start = performance.now()
  let lastTick = start
  let stallMs = 0
  const tick = (): void => {
    const now = performance.now()
    stallMs = Math.max(stallMs, now - lastTick)
    lastTick = now
  }
  const timer = setInterval(tick, TICK_MS)
  await call().finally(() => clearInterval(timer))
  // A stall that lasts until the call returns has had no tick after it.
  tick()
  return { ms: lastTick - start, stallMs }
}
