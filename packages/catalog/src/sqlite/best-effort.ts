/** Runs a step whose failure changes nothing for the caller, who then gets `undefined`. */
export function bestEffort<Result>(step: () => Result): Result | undefined {
  try {
    return step()
  } catch {
    return undefined
  }
}
