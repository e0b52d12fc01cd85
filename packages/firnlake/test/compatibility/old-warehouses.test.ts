// What any released version wrote must stay usable. Never write these warehouses again to make a test pass.
import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { describe, expect, test } from 'vitest'
import { openTable, relocateWarehouse } from '../../src/index.js'
import { openTestCatalog, tempFolder } from '../support/warehouse.js'

const HERE = fileURLToPath(new URL('.', import.meta.url))
const RELEASES = readdirSync(HERE).flatMap((name) => /^.*(?=\.tar\.gz$)/.exec(name) ?? [])

async function rowsOf(table, at) {
  const rows = await table.scan({ ...at, timestamps: 'string' }).toArray()
  return rows.map((row) => ({ ...row, big: row.big?.toString() })).sort((a, b) => a.id - b.id)
}

test('the first release has left a warehouse', () => {
  expect(RELEASES).toContain('0.1.0')
})

describe.each(RELEASES)('a warehouse of version %s', (release) => {
  const { home, versions } = JSON.parse(readFileSync(join(HERE, `${release}.json`), 'utf8'))
  const latest = versions.filter(({ at }) => Object.keys(at).length === 0)

  function unpack() {
    const folder = tempFolder()
    execFileSync('tar', ['-xzf', join(HERE, `${release}.tar.gz`), '-C', folder])
    return folder
  }

  async function expectVersions(load, wanted) {
    for (const { table, at, rows } of wanted)
      expect({ table, at, rows: await rowsOf(await load(table), at) }).toEqual({ table, at, rows })
  }

  test('is read at every version as it is, without its catalog', async () => {
    const folder = unpack()
    const load = (table) => {
      const [namespace, name] = table.split('.')
      const own = readdirSync(join(folder, namespace)).find((each) => each.startsWith(name))
      return openTable(join(folder, namespace, own), { relocate: { [home]: folder } })
    }
    await expectVersions(load, versions)
  })

  test('is relocated, read at every version, written to and maintained', async () => {
    const folder = unpack()
    await relocateWarehouse(folder)
    const { catalog } = await openTestCatalog(folder)
    const load = (name) => catalog.loadTable(name)
    expect((await catalog.listTables()).sort()).toEqual(latest.map(({ table }) => table).sort())
    await expectVersions(load, versions)

    for (const { table: name, rows } of latest) {
      const table = await load(name)
      await table.append([{ id: 100, day: '2024-03-10' }])
      await table.delete(`id = ${rows[0].id}`)
      await table.optimize()
      const after = await rowsOf(table, {})
      expect(after).toEqual([...rows.slice(1), expect.objectContaining({ id: 100 })])
      expect((await table.verify({ deep: true })).problems).toEqual([])
    }
    await expectVersions(
      load,
      versions.filter((version) => !latest.includes(version)),
    )
  })
})
