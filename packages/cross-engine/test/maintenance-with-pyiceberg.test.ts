import { cpSync, readFileSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { backupWarehouse, openCatalog, rebuildCatalog, relocateWarehouse } from 'firnlake'
import { expect, onTestFinished, test } from 'vitest'
import { pyiceberg } from './support/pyiceberg.js'
import { filesIn, range, readIds, sharedWarehouse } from './support/warehouse.js'

const { folder: root } = sharedWarehouse()
const { folder: original } = sharedWarehouse()
const everything = () => ({ olderThan: Date.now() + 1000, force: true })

async function open(folder) {
  const catalog = await openCatalog(folder, { durable: false })
  onTestFinished(() => catalog.close())
  return catalog
}

const OPEN_AT = `
    from pyiceberg.catalog.sql import SqlCatalog
    from reachable import reachable
    at = lambda folder: SqlCatalog("default", uri=f"sqlite:///{folder}/catalog.db", warehouse=f"file://{folder}")`

test('PyIceberg reads every snapshot of optimized, expired, backed-up and relocated tables', async () => {
  const [home, backup, moved] = ['home', 'backup', 'moved'].map((name) => join(root, name))
  const catalog = await open(home)
  const expected = {}
  for (const version of ['1', '2', '3']) {
    const table = await catalog.createTable(`db.v${version}`, {
      schema: { id: 'int', part: 'int' },
      partitionBy: ['part'],
      properties: { 'format-version': version, 'write.delete.mode': 'merge-on-read' },
    })
    for (const start of [0, 4, 8])
      await table.append(range(start, start + 4).map((id) => ({ id, part: id % 2 })))
    await table.delete('id IN (1, 2)')
    await table.optimize({ where: 'part = 0', zOrderBy: ['id', 'part'] })
    await table.rewriteManifests()
    await table.delete('id = 4')
    await table.vacuum({ ...everything(), retainLast: 4 })
    const rest = [0, ...range(3, 12)]
    expected[table.name] = [rest, rest, rest, rest.filter((id) => id !== 4)]
  }
  await backupWarehouse(home, backup)
  await catalog.close()
  renameSync(home, moved)
  await relocateWarehouse(moved)

  const seen = await pyiceberg(
    backup,
    `${OPEN_AT}
    found = []
    for folder in args:
        tables = {name: at(folder).load_table(name) for name in ["db.v1", "db.v2", "db.v3"]}
        found.append({
            "ids": {name: [ids(t.scan(snapshot_id=s.snapshot_id)) for s in t.snapshots()] for name, t in tables.items()},
            "files": sorted(path for t in tables.values() for path in reachable(t)),
        })
        append(tables["db.v2"], [{"id": 99, "part": 1}])
    return found`,
    [backup, moved],
  )
  for (const [index, folder] of [backup, moved].entries()) {
    const table = await (await open(folder)).loadTable('db.v2')
    expect(await readIds(table)).toEqual([...expected['db.v2'].at(-1), 99])
    expect(seen[index].ids).toEqual(expected)
    expect(seen[index].files.filter((path) => !path.startsWith(`${folder}/`))).toEqual([])
  }
})

test('a copy of a PyIceberg warehouse is relocated, maintained and rebuilt, and the original stays as it was', async () => {
  await pyiceberg(
    original,
    `
    catalog.create_namespace("db")
    schema = pa.schema([("id", pa.int32()), ("part", pa.string())])
    for name in ["db.t", "db.reused"]:
        table = catalog.create_table(name, schema)
        with table.update_spec() as spec:
            spec.add_identity("part")
        for start in range(0, 10, 2):
            append(table, [{"id": id, "part": "a b/c"} for id in (start, start + 1)])
        table.delete("id = 3")
    catalog.rename_table("db.reused", "db.renamed")
    append(catalog.create_table("db.reused", schema), [{"id": 77, "part": "x"}])`,
  )
  const copy = join(root, 'copy')
  cpSync(original, copy, { recursive: true })
  const contents = () => filesIn(original).map((path) => [path, readFileSync(path, 'base64')])
  const [before, ids] = [contents(), range(0, 10).filter((id) => id !== 3)]

  const unmoved = await open(copy)
  await expect((await unmoved.loadTable('db.t')).maintain()).rejects.toMatchObject({
    code: 'WAREHOUSE_MOVED',
  })
  await unmoved.close()
  expect((await relocateWarehouse(copy)).tables).toEqual(['db.renamed', 'db.reused', 'db.t'])
  const catalog = await open(copy)
  const table = await catalog.loadTable('db.t')
  expect((await table.verify({ deep: true })).problems).toEqual([])
  expect((await table.maintain(everything())).optimize).toMatchObject({ removedFiles: 5, addedFiles: 1 })
  // PyIceberg gives a reused name the folder that the renamed table still has.
  for (const name of ['db.renamed', 'db.reused'])
    await expect((await catalog.loadTable(name)).vacuum()).rejects.toMatchObject({ code: 'LOCATION_SHARED' })
  const home = (await table.describe()).location.replace('file://', '')
  await catalog.close()

  rmSync(join(copy, 'catalog.db'))
  expect((await rebuildCatalog(copy)).map(({ name, doubts }) => [name, doubts.length])).toEqual([
    ['db.reused', 2],
    ['db.reused_2', 2],
    ['db.t', 1],
  ])
  const seen = await pyiceberg(
    copy,
    `
    from reachable import reachable
    tables = [catalog.load_table(name) for name in ["db.t", "db.reused_2", "db.reused"]]
    return [reachable(tables[0]), *(ids(table.scan()) for table in tables)]`,
  )
  expect(seen).toEqual([filesIn(home).filter((path) => !path.includes('/.firnlake-name-')), ids, ids, [77]])
  expect(contents()).toEqual(before)
})
