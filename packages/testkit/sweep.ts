/** The options of a test that is too slow for `npm test`. It runs in `npm run test:sweeps`. */
export const SWEEP = { tags: ['sweep'] }

/**
 * As `test.each(cases)` or `describe.each(cases)`, but only the cases in `sample` run in `npm test`, and the others
 * in `npm run test:sweeps`. `sample` comes from `oneIn`, or lists whole cases or their first values.
 */
export function sampled(testOrDescribe, cases, sample) {
  const kept = Array.isArray(sample) ? sample.map((key) => caseCalled(cases, key)) : sample(cases)
  return (name, body) => {
    for (const each of cases) testOrDescribe.each([each])(name, kept.includes(each) ? {} : SWEEP, body)
  }
}

/**
 * A sample of every `step`th case. Each use starts one case later than the last, so that formats which share a
 * sample run different cases.
 */
export function oneIn(step) {
  let uses = 0
  return (cases) => {
    const first = uses++ % step
    return cases.filter((_, index) => index % step === first)
  }
}

function caseCalled(cases, key) {
  const found = cases.find((each) => each === key || (Array.isArray(each) && each[0] === key))
  if (found === undefined) throw new Error(`The sample has ${key}, but no case is called that.`)
  return found
}
