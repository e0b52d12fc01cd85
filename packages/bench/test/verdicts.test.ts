import { describe, expect, it } from 'vitest'
import type { EngineName } from '../src/engine.js'
import { type Figure, Figures } from '../src/figures.js'
import { keepsPace } from '../src/growth/growth.js'
import { replaceSection } from '../src/report/markdown.js'
import { mergeResults, type Results } from '../src/results.js'
import { bestTime, flat, ratioAtLeast } from '../src/targets.js'

const figure = (workload: string, engine: EngineName, value: number): Figure => ({
  workload,
  measure: 'ms',
  engine,
  value,
})

describe('verdicts', () => {
  it('counts a ratio that only rounds to its target as a miss', () => {
    expect(ratioAtLeast('rate', 200, 100, 2).outcome).toEqual({ measured: '2.00×', met: true })
    expect(ratioAtLeast('rate', 199.9, 100, 2).outcome).toEqual({ measured: '2.00×', met: false })
  })

  it('gives none against the best peer while a peer is left out', () => {
    const figures = new Figures([figure('scan', 'delta-rs', 9), figure('scan', 'pyiceberg', 5)])
    expect(bestTime(figures, 'scan', 'ms', ['delta-rs', 'pyiceberg'])).toBe(5)
    const best = bestTime(figures, 'scan', 'ms', ['delta-rs', 'iceberg-java'])
    expect(ratioAtLeast('lead', best, 1, 1).outcome).toBeUndefined()
  })

  it.each([
    { ms: 1250, peakMib: 100, met: true },
    { ms: 1251, peakMib: 100, met: false },
    { ms: 100, peakMib: 1251, met: false },
  ])('judges a tenfold job that goes from 100 of each to $ms ms and $peakMib MiB', ({ met, ...large }) => {
    expect(keepsPace({ sizes: [3, 30], costs: [{ ms: 100, peakMib: 100 }, large] })).toBe(met)
  })

  it('fails a job that is to be constant if it doubles', () => {
    const costs = [
      { ms: 100, peakMib: 100 },
      { ms: 200, peakMib: 100 },
    ]
    expect(keepsPace({ sizes: [3, 30], costs, isConstant: true })).toBe(false)
  })

  it.each([
    ['warming up', [10, 50, 50, 50, 50, 50, 50, 50, 50, 50], true],
    ['one spike', [50, 50, 50, 50, 50, 50, 50, 50, 50, 99], true],
    ['a slow leak', [50, 53, 56, 59, 62, 65, 68, 71, 74, 77], false],
    ['a leak behind a costly start', [500, 53, 56, 59, 62, 65, 68, 71, 74, 77], false],
    ['too few points', [50, 50, 50], undefined],
  ])('tells whether a series is flat: %s', (_, series, met) => {
    expect(flat('heap', series, 1.25).outcome?.met).toBe(met)
  })
})

describe('saved results', () => {
  const resultsOf = (...figures: Figure[]): Results => ({ quick: false, machine: 'a', versions: {}, figures })

  it("drop the peers' figures of a workload that ran again without them", () => {
    const earlier = resultsOf(
      figure('scan', 'firnlake', 9),
      figure('scan', 'pyiceberg', 5),
      figure('plan', 'firnlake', 1),
    )
    expect(mergeResults(earlier, resultsOf(figure('scan', 'firnlake', 4))).figures).toEqual([
      figure('plan', 'firnlake', 1),
      figure('scan', 'firnlake', 4),
    ])
  })

  it.each([{ quick: true }, { machine: 'b' }])('take no figures from %o', (difference) => {
    expect(() => mergeResults(resultsOf(), { ...resultsOf(), ...difference })).toThrow('Save to a new file')
  })

  it('replace only what stands between their markers', () => {
    const page = (text: string): string => `before\n<!-- a -->\n\n${text}\n\n<!-- /a -->\nafter`
    expect(replaceSection(page('old'), 'a', 'new')).toBe(page('new'))
    expect(() => replaceSection(page('old'), 'b', 'new')).toThrow('no markers')
  })
})
