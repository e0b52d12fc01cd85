import { execFileSync } from 'node:child_process'
import { bindFilter, sql } from '@firnlake/format'
import { naming } from '@firnlake/testkit/fixtures/errors'
import { schemaOf, thrownBy } from '@firnlake/testkit/fixtures/metadata'
import { sampled } from '@firnlake/testkit/sweep'
import { expect, test } from 'vitest'
import { truncateUpperBound } from '../src/values/truncate.js'

const schema = schemaOf({ s: 'string' })
const FORMAT = new URL('../../format/dist/index.js', import.meta.url).href

sampled(test, { oneIn: 4 }).each([
  'length(s) = 12000001',
  "substring(s, -3, 2) = 'aa'",
  'length(substring(s, 2)) = 12000000',
  "replace(s, 'a', '') = '😀'",
])('%s takes no memory for each character', (filter) => {
  const program = `
    const { bindFilter } = await import(${JSON.stringify(FORMAT)})
    const text = 'a'.repeat(12e6) + '😀'
    const { test } = bindFilter(${JSON.stringify(filter)}, ${JSON.stringify(schema)})
    console.log(test.compile(() => () => text)(0))`
  const flags = ['--max-old-space-size=90', '--input-type=module', '--eval', program]
  expect(String(execFileSync(process.execPath, flags, { stdio: 'pipe' }))).toBe('true\n')
})

test.each(['a', 'aa', 'aab', 'ba', 'b'.repeat(70_000)].map((from) => [from.length, from]))(
  'replace finds %i characters across the blocks of a long text',
  (_, from) => {
    const text = `${'aaabaab'.repeat(40_000)}${'b'.repeat(300_000)}a`
    const { test } = bindFilter(sql`replace(s, ${from}, '<>') = ${text.replaceAll(from, '<>')}`, schema)
    expect(test.compile(() => () => text)(0)).toBe(true)
  },
)

test('a LIKE pattern has a limit, and a prefix none', () => {
  const long = 'a'.repeat(2 ** 22 + 1)
  expect(thrownBy(() => bindFilter(sql`s LIKE ${long}`, schema))).toMatchObject(
    naming('INVALID_FILTER', 'limit of 4194304 characters'),
  )
  const { test } = bindFilter(sql`starts_with(s, ${long})`, schema)
  expect([`${long}b`, long.slice(1)].map((text) => test.compile(() => () => text)(0))).toEqual([true, false])
})

test('a bound can be longer than a call has arguments', () => {
  const length = 500_000
  expect(truncateUpperBound('a'.repeat(length + 1), length)).toBe(`${'a'.repeat(length - 1)}b`)
  const bytes = truncateUpperBound(new Uint8Array(length + 1), length)
  expect([bytes.length, bytes.indexOf(1)]).toEqual([length, length - 1])
})
