import { DELTA_VECTORS } from '@firnlake/testkit/fixtures/formats'
import { ICEBERG_MODES, tableWith } from '@firnlake/testkit/fixtures/row-changes'
import { times } from '@firnlake/testkit/fixtures/rows'
import { describe, expect, test } from 'vitest'

const MIB = 2 ** 20
const schema = { id: 'int', s: 'string' }

describe.each([ICEBERG_MODES[0], ['deletion vectors on Delta', DELTA_VECTORS]])(
  'with %s',
  (_, properties) => {
    test('a source too large for one step is merged in several', async () => {
      const { table } = await tableWith(
        { schema, properties },
        times(100, (id) => ({ id, s: 'old' })),
      )
      await table.delete('id = 50')
      // Against the table's order, so that each step picks rows from several of the source's batches.
      const ids = times(70, (index) => 148 - 2 * index)
      await table.merge(
        ids.map((id) => ({ id, s: `${id} `.padEnd(MIB, '.') })),
        {
          on: ['id'],
          whenMatched: [{ where: "starts_with(source.s, '40 ')", delete: true }, { update: '*' }],
          whenNotMatched: { where: 'source.id != 120', insert: '*' },
        },
      )
      const found = (await table.scan().toArray()).map(({ id, s }) => [id, `${s.split(' ')[0]}/${s.length}`])
      const expected = new Map([
        ...times(100, (id) => [id, 'old/3']),
        ...ids.map((id) => [id, `${id}/${MIB}`]),
      ])
      expect(found.sort()).toEqual([...expected].filter(([id]) => id !== 40 && id !== 120).sort())
    })
  },
)

test('a source row may match so many rows that its copies pass 2 GiB', async () => {
  const { table } = await tableWith(
    { schema },
    times(2100, () => ({ id: 1, s: 'old' })),
  )
  const result = await table.merge([{ id: 1, s: 'x'.repeat(MIB) }], {
    on: ['id'],
    whenMatched: { where: 'source.s IS NOT NULL', delete: true },
  })
  expect(result.deletedRows).toBe(2100)
})
