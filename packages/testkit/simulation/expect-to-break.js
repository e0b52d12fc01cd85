import { expect } from 'vitest'
import { Violation } from './checks/invariant.js'
import { simulate } from './simulate.js'

export async function runSeeds(format, count, options) {
  for (let seed = 1; seed <= count; seed++) await simulate(seed, { format, ...options })
}

/**
 * Stops at the first seed that fails, and where a safeguard keeps one promise, it must be that one. Where few seeds
 * would, `options` choose the plot and the faults that lead there.
 */
export async function expectToBreak(format, promise = /./, options = {}) {
  const error = await runSeeds(format, 500, options).catch((error) => error)
  expect(error).toBeInstanceOf(Violation)
  expect(error.promise).toMatch(promise)
  // A mock that is itself broken makes a call fail with a `TypeError`, which must not pass for a catch.
  expect(error.message).not.toContain('TypeError')
}
