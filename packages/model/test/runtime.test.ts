import { expect, test } from 'vitest'
import { waitUntilAfter } from '../src/runtime.js'

/** A clock that starts at 1000, and that each sleep moves by the next of the steps. */
function clockOf(steps) {
  const clock = { time: 1000, sleeps: 0, now: () => clock.time }
  clock.sleep = async () => {
    clock.time += steps[clock.sleeps++] ?? 0
  }
  return clock
}

test.each([
  ['a time that has passed', 999, [], { time: 1000, sleeps: 0 }],
  ['the present', 1000, [1, 1], { time: 1001, sleeps: 1 }],
  ['a timer that fires early', 1001, [0, 1, 1, 1], { time: 1002, sleeps: 3 }],
  ['a clock that stands still', 1000, [], { time: 1000, sleeps: 3 }],
  ['a clock that is far behind', 5000, [1], { time: 1000, sleeps: 0 }],
])("waits for the clock to pass a commit's time, and no longer: %s", async (_, timestampMs, steps, after) => {
  const clock = clockOf(steps)
  await waitUntilAfter(clock, timestampMs)
  expect(clock).toMatchObject(after)
})
