import { expect } from 'vitest'
import { Violation } from './checks/invariant.js'
import { simulate } from './simulate.js'

export async function runSeeds(format, count, first = 1) {
  for (let seed = first; seed < first + count; seed++) await simulate(seed, { format })
}

/** Stops at the first seed that fails, and where a safeguard keeps one promise, it must be that one. */
export async function expectToBreak(format, promise = /./, firstSeed = 1) {
  const error = await runSeeds(format, 500, firstSeed).catch((error) => error)
  expect(error).toBeInstanceOf(Violation)
  expect(error.promise).toMatch(promise)
  // A mock that is itself broken makes a call fail with a `TypeError`, which must not pass for a catch.
  expect(error.message).not.toContain('TypeError')
}
