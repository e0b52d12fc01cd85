import { sql } from '@firnlake/firnlake'
import { idsOf, rowsOf } from '@firnlake/testkit/fixtures/rows'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { describe, expect, test } from 'vitest'

describe.each(['iceberg', 'delta'])('a call that is not awaited keeps its arguments, on %s', (format) => {
  async function create(schema, data?) {
    const { catalog } = await openTestCatalog()
    return { catalog, table: await catalog.createTable('db.t', { format, schema, data }) }
  }
  const dated = (id: number, ms = id) => ({ id, at: new Date(ms) })
  const createDated = () => create({ id: 'int', at: 'timestamptz' }, [dated(1), dated(2), dated(3)])

  test('rows with dates, lists, structs, maps and bytes', async () => {
    const { table } = await create({
      id: 'int',
      at: 'timestamptz',
      deep: { struct: { lists: { list: { list: 'int' } } } },
      map: { map: ['string', { list: 'int' }] },
      bytes: 'binary',
    })
    const make = (id: number) => ({ ...dated(id), deep: { lists: [[id]] }, map: new Map([['k', [id]]]) })
    const row = { ...make(0), bytes: Buffer.of(0) }
    await Promise.all(
      [1, 2, 3].map((id) => {
        row.id = row.deep.lists[0][0] = row.map.get('k')[0] = row.bytes[0] = row.at.setTime(id)
        return table.append([row])
      }),
    )
    const stored = (await rowsOf(table)).map(({ bytes, ...rest }) => [rest, ...bytes])
    expect(stored).toEqual([1, 2, 3].map((id) => [make(id), id]))
  })

  test('rows without a prototype, and instances, whose other getters are not called', async () => {
    const { table } = await create({ id: 'int', note: 'string' })
    class Row {
      id = 0
      readonly #note = 'private'
      get note(): string {
        return this.#note
      }
      get relation(): never {
        throw new Error('not a column')
      }
    }
    const [bare, instance] = [Object.create(null), new Row()]
    await Promise.all(
      [1, 3].map((id) =>
        table.append([Object.assign(bare, { id }), Object.assign(instance, { id: id + 1 })]),
      ),
    )
    expect(await rowsOf(table)).toEqual([1, 2, 3, 4].map((id) => ({ id, note: id % 2 ? null : 'private' })))
  })

  test('a large write copies its rows and their dates, and does not walk its later lists', async () => {
    const { table } = await create({ id: 'int', at: 'timestamptz', list: { list: 'int' } })
    const rows = Array.from({ length: 100 }, (_, id) => ({ ...dated(id), list: Array(1000).fill(id) }))
    let reads = 0
    Object.defineProperty(rows[99].list, 0, { get: () => ++reads })
    const write = table.append(rows)
    expect(reads).toBe(0)
    rows[99].id = rows[99].at.setTime(-1)
    await write
    expect((await rowsOf(table))[99]).toMatchObject(dated(99))
  })

  test('a row that holds itself is refused', async () => {
    const { table } = await createDated()
    const row = { id: 1 }
    Object.assign(row, { left: row, right: row })
    await expect(table.append([row])).rejects.toMatchObject({ code: 'UNKNOWN_COLUMN' })
  })

  test('the values of a template', async () => {
    const { table } = await createDated()
    const [ids, at] = [[1], new Date(2)]
    const where = sql`id IN (${ids}) OR ${sql`at = ${at}`}`
    ids[0] = at.setTime(3)
    await table.delete(where)
    expect(await idsOf(table)).toEqual([3])
  })

  test('the options of an update', async () => {
    const { table } = await createDated()
    const options = { set: { at: new Date(0) }, where: '' }
    await Promise.all(
      [1, 2].map((id) => {
        options.set.at.setTime(id * 10)
        return table.update(Object.assign(options, { where: `id = ${id}` }))
      }),
    )
    expect(await rowsOf(table)).toEqual([dated(1, 10), dated(2, 20), dated(3)])
  })

  test('the clauses of a merge', async () => {
    const { table } = await createDated()
    const whenMatched: object[] = [{ update: { at: new Date(10) } }]
    const write = table.merge([{ id: 1 }], { on: ['id'], whenMatched })
    whenMatched[0] = { delete: true }
    await write
    expect(await rowsOf(table)).toEqual([dated(1, 10), dated(2), dated(3)])
  })

  test('the condition of an overwrite', async () => {
    const { table } = await createDated()
    const options = { where: 'id = 1' }
    const write = table.overwrite([dated(4)], options)
    options.where = 'true'
    await write
    expect(await idsOf(table)).toEqual([2, 3, 4])
  })

  test('the parameters and txn of later calls', async () => {
    const { catalog, table } = await createDated()
    const [params, txn] = [[new Date(0)], { appId: 'app', version: 0 }]
    await Promise.all(
      [1, 2].flatMap((id) => {
        txn.version = params[0].setTime(id)
        return [
          catalog.sql('DELETE FROM db.t WHERE "at" = ?', params),
          table.append([dated(id + 3)], { txn }),
        ]
      }),
    )
    expect(await idsOf(table)).toEqual([3, 4, 5])
  })

  test('but sees a signal that is aborted later, even one that is no AbortSignal', async () => {
    const { table } = await createDated()
    const signal = { aborted: false, addEventListener() {}, removeEventListener() {} }
    const write = table.delete('id = 1', { signal })
    signal.aborted = true
    await expect(write).rejects.toMatchObject({ code: 'ABORTED' })
  })
})
