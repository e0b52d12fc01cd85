import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '@firnlake/testkit/servers/places'
import { vi } from 'vitest'

/** Every page of the manual, by its path in the repository. */
export const PAGES = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)].filter(
  (page) => page.endsWith('.md'),
)

export const textOf = (page) => readFileSync(join(ROOT, page), 'utf8')

/** A page's fenced blocks in order, as `{ language, code }`. */
export const blocksOf = (page) =>
  Array.from(textOf(page).matchAll(/^```(\w*)\n(.*?)^```/gms), ([, language, code]) => ({ language, code }))

/** The code of a page's blocks in one language. */
export const samplesOf = (page, wanted) =>
  blocksOf(page).flatMap(({ language, code }) => (language === wanted ? [code] : []))

/** Does some work before any of the times that the samples travel to. */
export async function inThePast(work) {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date('2024-03-01') })
  try {
    return await work()
  } finally {
    vi.useRealTimers()
  }
}
