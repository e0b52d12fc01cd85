/** A promise that the product broke, as opposed to a mistake in the simulation. */
export class Violation extends Error {
  name = 'Violation'

  constructor(promise, evidence) {
    super(`Broken: ${promise}.\n${JSON.stringify(evidence)}`)
    this.promise = promise
  }
}

/** `evidence` is what a reader of the failure needs to see. */
export function invariant(holds, promise, evidence) {
  if (!holds) throw new Violation(promise, evidence)
}

/** The result of a call that has no right to fail. */
export function must(promise, call) {
  return call.catch((error) => invariant(false, promise, error.stack))
}
