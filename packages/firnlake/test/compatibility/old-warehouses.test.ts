// What any released version wrote must stay usable. Never write these warehouses again to make a test pass.

import { execFileSync } from 'node:child_process'
import { mkdirSync, readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { sqliteDriver } from '@firnlake/catalog/sqlite/driver'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { SWEEP } from '@firnlake/testkit/sweep'
import { describe, expect, onTestFinished, test } from 'vitest'
import { rebuildCatalog, relocateWarehouse } from '../../src/index.js'

const HERE = fileURLToPath(new URL('.', import.meta.url))
const RELEASES = readdirSync(HERE).flatMap((name) => /^.*(?=\.tar\.gz$)/.exec(name) ?? [])

async function rowsOf(table, at) {
  const rows = await table.scan({ ...at, timestamps: 'string' }).toArray()
  return rows.map((row) => ({ ...row, big: row.big?.toString() })).sort((a, b) => a.id - b.id)
}

async function expectVersions(catalog, wanted) {
  for (const { table, at, rows } of wanted)
    expect({ table, at, rows: await rowsOf(await catalog.loadTable(table), at) }).toEqual({ table, at, rows })
}

test('the first release has left a warehouse', () => {
  expect(RELEASES).toContain('0.1.0')
})

describe.each(RELEASES)('a warehouse of version %s', (release) => {
  const archive = join(HERE, `${release}.tar.gz`)
  const { home, versions } = JSON.parse(execFileSync('tar', ['-xzOf', archive, './expected.json']))
  const latest = versions.filter(({ at }) => Object.keys(at).length === 0)

  function unpack(folder = tempFolder()) {
    execFileSync('tar', ['-xzf', archive, '-C', folder])
    return folder
  }

  /** Relocating rewrites the manifests and the index, so only in its own place is the warehouse tried as it was left. */
  function unpackAtHome() {
    // Another run of the tests needs the same folder. This lock ends with its process.
    const lock = new (sqliteDriver())(`${home}.lock`, { timeout: 100_000 }).exec('BEGIN EXCLUSIVE')
    const clear = () => rmSync(home, { recursive: true, force: true })
    onTestFinished(() => {
      clear()
      lock.close()
    })
    clear()
    mkdirSync(home)
    return unpack(home)
  }

  async function expectWhole(folder) {
    const { catalog } = await openTestCatalog(folder)
    expect(await catalog.listTables()).toEqual(latest.map(({ table }) => table).sort())
    expect(await catalog.namespaceProperties('other')).toMatchObject({ owner: 'Åse' })
    await expectVersions(catalog, versions)
    return catalog
  }

  async function expectUsable(catalog) {
    const changed = []
    for (const { table: name, rows } of latest) {
      const table = await catalog.loadTable(name)
      expect((await table.verify({ deep: true })).problems).toEqual([])
      const send = (version) =>
        table.append([{ id: 100, day: '2024-03-10' }], { txn: { appId: 'loader', version } })
      expect([(await send(7)).committed, (await send(8)).committed]).toEqual([false, true])
      await table.delete(`id = ${rows[0].id}`)
      changed.push({ table: name, at: {}, rows: [...rows.slice(1), expect.objectContaining({ id: 100 })] })
    }
    await expectVersions(catalog, [...changed, ...versions.filter((version) => !latest.includes(version))])

    // The old history is past its retention, but refs are not, nor is the state that these writes replaced.
    const beforeWrites = latest.map((version) => ({ ...version, at: { asOf: Date.parse('2025-01-01') } }))
    for (const { table: name } of latest) {
      const table = await catalog.loadTable(name)
      await table.maintain()
      expect((await table.verify({ deep: true })).problems).toEqual([])
    }
    await expectVersions(catalog, [...changed, ...beforeWrites, ...versions.filter(({ at }) => at.ref)])
  }

  test('is read at every version where it was written, and then written to and maintained', async () => {
    await expectUsable(await expectWhole(join(unpackAtHome(), 'warehouse')))
  })

  test('is read at every version in another place', SWEEP, async () => {
    await expectWhole(join(unpack(), 'warehouse'))
  })

  test('is restored from the backup that it made', SWEEP, async () => {
    const folder = join(unpack(), 'backup')
    await relocateWarehouse(folder)
    await expectUsable(await expectWhole(folder))
  })
})

test('a rebuild says that the folders of version 0.1.0 do not tell of renames and drops', async () => {
  const folder = tempFolder()
  execFileSync('tar', ['-xzf', join(HERE, '0.1.0.tar.gz'), '-C', folder, './warehouse/db'])
  const found = await rebuildCatalog(join(folder, 'warehouse'))
  expect(found).toMatchObject(
    ['delta', 'dropped', 'v1', 'v2', 'v3', 'vectors'].map((name) => ({
      name: `db.${name}`,
      metadataLocation: expect.any(String),
      doubts: [expect.stringContaining('may have been renamed or dropped')],
    })),
  )
})
