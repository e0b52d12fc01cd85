import { vi } from 'vitest'

const PRODUCTS = ['Desk lamp', 'Kettle', 'Backpack', 'Wall clock', 'Toaster', 'Tent', 'Armchair']
const COUNTRIES = ['DE', 'FR', 'JP', 'US', 'NL']

const orders = (from, count) =>
  Array.from({ length: count }, (_, index) => from + index).map((id) => ({
    id,
    product: PRODUCTS[id % 7],
    country: COUNTRIES[id % 5],
    status: ['paid', 'shipped', 'open'][id % 3],
    total: `${20 + ((id * 37) % 380)}.${[90, 50, 25, 99][id % 4]}`,
  }))

/** A shop's warehouse after a bad night. Gives the snapshot ids of `shop.orders` by name. */
export async function shopAfterBadNight(catalog) {
  const at = (time) => vi.useFakeTimers({ toFake: ['Date'], now: new Date(`2026-03-${time}Z`) })
  const ids = {}
  try {
    at('09T08:00:00')
    const table = await catalog.createTable('shop.orders', {
      schema: {
        id: 'long not null',
        product: 'string',
        country: 'string',
        status: 'string',
        total: 'decimal(9,2)',
      },
      partitionBy: ['country'],
    })
    async function commit(time, author, message, write) {
      at(time)
      ids[message] = String((await write({ author, message })).snapshotId)
    }
    const load = (time, from, count) =>
      commit(time, 'ingest', `Load orders from ${from}`, (note) => table.append(orders(from, count), note))

    await load('09T08:02:11', 1000, 2400)
    await load('09T18:00:04', 3400, 860)
    await table.createTag('monday-close')
    await table.createBranch('vat-audit')
    await commit('09T21:14:37', 'finance', 'Flag Dutch orders', (note) =>
      table.update({
        set: { status: 'review' },
        where: "country = 'NL' AND total > 380",
        branch: 'vat-audit',
        ...note,
      }),
    )
    await load('09T23:00:02', 4260, 310)
    await commit('10T00:41:19', 'cleanup-job', 'Purge test orders', (note) =>
      table.delete('total < 100', note),
    )
    at('10T00:58:45')
    await table.rollbackToSnapshot(ids['Load orders from 4260'])
    await commit('10T02:13:08', 'pricing-job', 'Apply spring discounts', (note) => {
      const repriced = orders(1000, 42).filter(({ id }) => id % 3 > 0)
      const changed = repriced.map((row) => ({
        ...row,
        total: (row.total / 100).toFixed(2),
        ...(row.id % 4 === 0 && { status: 'refunded' }),
      }))
      return table.upsert([...changed, ...orders(900, 2)], { on: ['id'], ...note })
    })
    await table.addColumn('coupon', 'string')
    await load('10T03:00:03', 4570, 128)
    await commit('10T05:20:51', 'support', 'Remove cancelled orders', (note) =>
      table.delete('id IN (2001, 2002, 2003)', note),
    )
    await load('10T06:00:02', 4698, 245)

    const products = await catalog.createTable('shop.products', {
      schema: { id: 'int', name: 'string' },
      format: 'delta',
    })
    await products.append(
      PRODUCTS.map((name, id) => ({ id, name })),
      { message: 'Import products' },
    )
    await catalog.createTable('web.visits', {
      schema: { at: 'timestamptz', geo: { struct: { lat: 'double', lon: 'double' } } },
    })
  } finally {
    vi.useRealTimers()
  }
  return ids
}
