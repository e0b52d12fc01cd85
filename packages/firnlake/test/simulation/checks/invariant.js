/** A promise that the product broke, as opposed to a mistake in the simulation. */
export class Violation extends Error {
  name = 'Violation'
}

/** `evidence` is what a reader of the failure needs to see. */
export function invariant(holds, promise, evidence) {
  if (!holds) throw new Violation(`Broken: ${promise}.\n${JSON.stringify(evidence)}`)
}
