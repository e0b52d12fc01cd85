import { expect } from 'vitest'

/** The options of a test that is too slow for `npm test`. It runs in `npm run test:sweeps`. */
export const SWEEP = { tags: ['sweep'] }

/**
 * `test` or `describe`, with an `each` that runs only a sample of its cases in `npm test`, and the others in
 * `npm run test:sweeps`. `sample` is `{ oneIn: 3 }` for every third case, or lists whole cases or their first values.
 */
export function sampled(testOrDescribe, sample) {
  return {
    each: (cases) => (name, body) => {
      const kept = Array.isArray(sample)
        ? sample.map((key) => caseCalled(cases, key))
        : everyNth(cases, sample.oneIn, `${expect.getState().testPath} ${name} ${body}`)
      for (const each of cases) testOrDescribe.each([each])(name, kept.includes(each) ? {} : SWEEP, body)
    },
  }
}

function caseCalled(cases, key) {
  const found = cases.find((each) => each === key || (Array.isArray(each) && each[0] === key))
  if (found === undefined) throw new Error(`The sample has ${key}, but no case is called that.`)
  return found
}

const timesDefined = new Map()

/** A test that is defined again, for another format say, starts one case later, and so runs other cases. */
function everyNth(cases, step, testKey) {
  const earlier = timesDefined.get(testKey) ?? 0
  timesDefined.set(testKey, earlier + 1)
  return cases.filter((_, index) => index % step === earlier % Math.min(step, cases.length))
}
