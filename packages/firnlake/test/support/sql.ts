import { expect } from 'vitest'
import { openTestCatalog, tempFolder } from './warehouse.js'

/** A new warehouse, with short ways to run SQL on it. Timestamps come as exact text. */
export async function sqlWarehouse(given) {
  const { catalog, folder } = given ?? (await openTestCatalog(tempFolder(), { durable: false }))
  const rows = async (...args) => (await catalog.sql(...args)).toArray({ timestamps: 'string' })
  return {
    catalog,
    folder,
    rows,
    /** Each row as an array. */
    tuples: async (...args) => (await rows(...args)).map(Object.values),
    /** The first column. */
    column: async (...args) => (await rows(...args)).map((row) => Object.values(row)[0]),
    refuses: (text, code, message = '', params = undefined) =>
      expect(catalog.sql(text, params), text).rejects.toMatchObject({
        code,
        message: expect.stringMatching(message),
      }),
  }
}
