import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { ROOT } from '@firnlake/testkit/servers/places'
import { expect, test } from 'vitest'
import { PAGES, textOf } from './support/docs.js'

const WALKTHROUGH = 'docs/how-iceberg-works.md'
/** A link to a source file whose text is a declaration's name, or `Class.member`. */
const POINTER = /\[`(?![\w.]+\.ts`)([\w.#]+)(?:\(\))?`\]\(((?:\.\.\/)?packages\/[^)#]+\.ts)\)/g

function declares(source, pointer) {
  const [name, member] = pointer.split('.')
  const start = `^(export )?(async |abstract )?(function\\*?|class|interface|type|const) ${name}\\b`
  const [declaration] = new RegExp(`${start}.*?(^}$|(?!.))`, 'ms').exec(source) ?? []
  if (!declaration || !member) return declaration !== undefined
  return new RegExp(`^  ((static|async|readonly|get) )*\\*?${member}[(<?:]`, 'm').test(declaration)
}

test('the listings of the walkthrough are what its code makes: if not, run scripts/fill-walkthrough.mjs', async () => {
  const script = join(ROOT, 'scripts/fill-walkthrough.mjs')
  const { stdout } = await promisify(execFile)(process.execPath, [script, '--print'])
  expect(textOf(WALKTHROUGH)).toBe(stdout)
})

test('a pointer to the source names something that its file declares', () => {
  const pointers = PAGES.flatMap((page) =>
    Array.from(textOf(page).matchAll(POINTER), ([, name, path]) => ({
      page,
      name,
      file: join(dirname(page), path),
    })),
  )
  expect(pointers.map(({ page }) => page)).toContain(WALKTHROUGH)
  expect(
    pointers.filter(({ name, file }) => !existsSync(join(ROOT, file)) || !declares(textOf(file), name)),
  ).toEqual([])
})

test('a name that is only imported, called or a member of another class does not count as declared', () => {
  const source = `import { plan } from './plan.js'

export class Loop {
  async commit(): Promise<void> {
    swap(plan)
  }
}

class Target {
  swap(): void {}
}
`
  const names = ['Loop', 'Loop.commit', 'Target.swap', 'plan', 'swap', 'Loo', 'Loop.swap']
  expect(names.filter((name) => declares(source, name))).toEqual(['Loop', 'Loop.commit', 'Target.swap'])
})
