import { inputBatches } from '@firnlake/data/write/input'
import { writeDataFiles } from '@firnlake/data/write/table-writer'
import { currentSchema, partitioningOf, prepareSnapshot, StagedFiles } from '@firnlake/format'
import { FORMER_DEFINITIONS_PROPERTY } from '@firnlake/format/evolution/former-definitions'
import { POSITION_DELETE_FIELDS } from '@firnlake/model/schema/metadata-columns'
import { adapterOf } from '@firnlake/table/table'
import { IS_ZELDA, peopleTable, person, ZELDA } from '@firnlake/testkit/fixtures/erasure'
import { commitForeign } from '@firnlake/testkit/fixtures/foreign-files'
import { selecting } from '@firnlake/testkit/fixtures/formats'
import { DELETION_VECTORS, tableWith } from '@firnlake/testkit/fixtures/row-changes'
import { idsOf, rowsOf } from '@firnlake/testkit/fixtures/rows'
import { tracesOf } from '@firnlake/testkit/fixtures/traces'
import { deleteByKey, homeOf } from '@firnlake/testkit/fixtures/upkeep'
import { describe, expect, test } from 'vitest'

describe('erasing after the columns have changed', () => {
  test('goes by the present name, and leaves old snapshots their dropped and narrower columns', async () => {
    const { table, commits, expectErased } = await peopleTable({ properties: DELETION_VECTORS })
    await table.renameColumn('email', 'address')
    await table.widenColumn('id', 'long')
    await table.dropColumn('visits')
    await table.addColumn('email', 'string', { default: 'none' })
    await table.erase(`address = '${ZELDA}'`)
    await expectErased()
    expect(await rowsOf(table, selecting(commits[0]))).toEqual([1, 3, 4].map(person))
    expect((await rowsOf(table))[0]).toEqual({ id: 1n, address: person(1).email, email: 'none' })
  })

  test.each([false, true])('searches a dropped column (added again: %s)', async (isAddedAgain) => {
    const { table, expectErased } = await peopleTable()
    await table.dropColumn('email')
    if (isAddedAgain) await table.addColumn('email', 'string')
    await table.append([{ id: 7, ...(isAddedAgain && { email: 'new' }) }])
    if (!isAddedAgain)
      expect(await table.erase('email IS NULL')).toMatchObject({ currentRows: 0, pastRows: 0 })
    expect(await table.erase(IS_ZELDA)).toMatchObject({ currentRows: 1, pastRows: 1 })
    await expectErased()
    expect(await idsOf(table)).toEqual([1, 4, 5, 6, 7])
  })

  test('does not take a dropped column for its successor in a file that has both', async () => {
    const { table } = await tableWith({ schema: { id: 'int', status: 'string', next: 'string' } }, [
      { id: 1, status: 'gone', next: 'active' },
      { id: 2, status: 'active', next: 'gone' },
    ])
    await table.dropColumn('status')
    await table.renameColumn('next', 'status')
    await table.erase("status = 'gone'")
    expect(await rowsOf(table)).toEqual([{ id: 1, status: 'active' }])
  })

  test('searches the rows from before a replacement by the columns that they had', async () => {
    const { table, catalog, expectErased } = await peopleTable()
    const schema = { id: 'string', email: 'string', consent: 'boolean', rank: 'int not null' }
    await catalog.createTable('db.t', { schema, replace: true, data: [{ id: 'a', rank: 1 }] })
    expect(await table.erase('consent IS NULL OR rank = 5')).toMatchObject({ currentRows: 1, pastRows: 0 })
    expect((await table.erase("id = 'b'")).unreached[0]).toContain('A dropped column "id"')
    await table.erase("id = '2'")
    await expectErased()
  })

  test.each([0, 1, 2])('does so too after a replacement without a record, and %i commits', async (count) => {
    const { table, catalog, expectErased } = await peopleTable()
    const schema = { id: 'int', email: 'string', consent: 'boolean' }
    await catalog.createTable('db.t', { schema, replace: true })
    const updates = [{ action: 'remove-properties', removals: [FORMER_DEFINITIONS_PROPERTY] }]
    await adapterOf(table).commit({ plan: async () => ({ updates, requirements: [] }) })
    for (let id = 0; id < count; id++) await table.append([{ id }])
    expect(await table.erase('consent IS NULL')).toMatchObject({ currentRows: count, pastRows: 0 })
    await table.erase(IS_ZELDA)
    await expectErased()
  })

  test('copies nested values, and erases by a field of a struct', async () => {
    const schema = {
      id: 'int',
      who: { struct: { email: 'string', age: 'int' } },
      tags: { list: { struct: { n: 'int' } } },
      seen: { map: ['string', 'timestamptz'] },
      key: 'uuid',
      price: 'decimal(9,2)',
    }
    const rows = [1, 2, 3].map((id) => ({
      id,
      who: id === 3 ? null : { email: person(id).email, age: id },
      tags: [{ n: id }, null],
      seen: new Map([['a', new Date(id)]]),
      key: `0000000${id}-0000-4000-8000-000000000000`,
      price: '1.50',
    }))
    const { table, folder } = await tableWith({ schema })
    const commit = await table.append(rows)
    const before = await rowsOf(table)
    await table.widenColumn('tags.element.n', 'long')
    await table.dropColumn('who.age')
    await table.erase(`who.email = '${ZELDA}'`)
    expect(await rowsOf(table, selecting(commit))).toEqual([before[0], before[2]])
    expect(await tracesOf(ZELDA, folder)).toEqual([])
  })
})

describe("erasing among another engine's deletes", () => {
  test("drops an erased row's key, though the condition is on another column", async () => {
    const { table, core, expectErased } = await peopleTable()
    await commitForeign(core, { equality: [{ email: ZELDA }, { email: person(5).email }] })
    await table.erase('id = 2')
    await expectErased()
    expect(await idsOf(table)).toEqual([1, 4, 6])
  })

  test('keeps a key that also deletes a row which stays', async () => {
    const { table, core, folder } = await peopleTable()
    await commitForeign(core, { equality: [{ id: 1 }], data: [{ ...person(2), id: 1 }] })
    const last = await commitForeign(core, { equality: [{ id: 1 }] })
    await table.erase(IS_ZELDA)
    expect(await idsOf(table, { snapshotId: last })).toEqual([4, 5, 6])
    expect(await tracesOf(ZELDA, folder)).toEqual([])
  })

  test('takes the rest of a whole row out of an equality delete', async () => {
    const { table, expectErased } = await peopleTable()
    await deleteByKey(table, [{ ...person(2), id: 1 }])
    await table.erase(IS_ZELDA)
    await expectErased()
    expect(await idsOf(table)).toEqual([4, 5, 6])
  })

  test('shifts the positions of one data file in a delete file that names several', async () => {
    const { table, core, expectErased } = await peopleTable()
    const rows = await rowsOf(table, { select: ['id', '_file', '_pos'], where: 'id IN (2, 4, 6)' })
    await commitForeign(core, { positions: rows.map(({ _file, _pos }) => ({ file_path: _file, pos: _pos })) })
    await table.erase(IS_ZELDA)
    await expectErased()
    expect(await idsOf(table)).toEqual([1, 5])
  })

  test('takes the row out of a position delete that has outlasted its data file', async () => {
    const { table, core, folder } = await peopleTable()
    const [{ _file, _pos }] = await rowsOf(table, { select: ['_file', '_pos'], where: 'id = 2' })
    const state = await core.loadTable('db.t')
    const row = {
      id: 2147483544,
      name: 'row',
      required: true,
      type: { kind: 'struct', fields: currentSchema(state.metadata).fields },
    }
    const [files, { runtime }] = [new StagedFiles(core.storage), core]
    const target = {
      files,
      folder: await homeOf(table),
      newFileName: () => 'rows',
      partitioning: partitioningOf(state.metadata),
      properties: {},
    }
    const deletes = [{ file_path: `${_file}.gone`, pos: _pos, row: person(2) }]
    const [file] = await writeDataFiles(inputBatches(deletes, [...POSITION_DELETE_FIELDS, row], 't'), target)
    await core.commit(
      'db.t',
      await prepareSnapshot(state, [{ ...file, content: 'position-deletes' }], { files, runtime }),
    )
    await table.erase(IS_ZELDA)
    expect([await tracesOf(ZELDA, folder), await idsOf(table)]).toEqual([[], [1, 4, 5, 6]])
  })
})
