import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { ROOT } from '@firnlake/testkit/servers/places'
import { expect, test } from 'vitest'
import { PAGES, textOf } from './support/docs.js'

/** As GitHub spells it. */
const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-')

test.each(PAGES)('the links of %s lead somewhere', (page) => {
  const anchorsOf = (target) =>
    Array.from(textOf(target).matchAll(/^#+ (.*)/gm), (match) => anchorOf(match[1]))
  const broken = Array.from(textOf(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)).filter(
    ([, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page
      return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor))
    },
  )
  expect(broken.map(([link]) => link)).toEqual([])
})

test('every error code is documented', () => {
  const codes = Array.from(
    textOf('packages/model/src/errors.ts').matchAll(/\| '(\w+)'/g),
    (match) => match[1],
  )
  expect(codes).toContain('COMMIT_CONFLICT')
  expect(codes.filter((code) => !textOf('docs/errors.md').includes(`\`${code}\``))).toEqual([])
})

test.each(['docs/contributing.md', 'docs/architecture.md'])(
  'the source files that %s names exist',
  (page) => {
    const paths = textOf(page).match(/(?<=`(packages\/)?)[\w-]+\/(src|test)\/[\w./-]*/g)
    expect(paths.filter((path) => !existsSync(join(ROOT, 'packages', path)))).toEqual([])
  },
)

test('the README leads to every page', () => {
  expect(PAGES.slice(1).filter((page) => !textOf('README.md').includes(`](${page})`))).toEqual([])
})
