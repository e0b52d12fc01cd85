/** The options of a test that is too slow for `npm test`. It runs in `npm run test:sweeps`. */
export const SWEEP = { tags: ['sweep'] }

/**
 * As `test.each(cases)` or `describe.each(cases)`, but only the cases in `sample` run in `npm test`, and the others
 * in `npm run test:sweeps`. `sample` holds whole cases, or their first values.
 */
export function sampled(testOrDescribe, cases, sample) {
  const isCalled = (each, key) => each === key || (Array.isArray(each) && each[0] === key)
  const unknown = sample.filter((key) => !cases.some((each) => isCalled(each, key)))
  if (unknown.length > 0) throw new Error(`The sample has ${unknown.join(', ')}, but no case is called that.`)
  return (name, body) => {
    for (const each of cases)
      testOrDescribe.each([each])(name, sample.some((key) => isCalled(each, key)) ? {} : SWEEP, body)
  }
}
