import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { importFiles } from '../../src/index.js'
import { openTestCatalog, tempFolder } from '../support/warehouse.js'

/** A catalog, and a folder for the files to import. */
export async function importing() {
  const { catalog, folder: warehouse } = await openTestCatalog(tempFolder(), { durable: false })
  const folder = tempFolder()
  let count = 0
  const file = (content, name = 'in.csv') => {
    writeFileSync(join(folder, name), content)
    return join(folder, name)
  }
  /** Imports content into a new table, which has `schema` beforehand if that is given. */
  async function load(content, { name, schema, ...options } = {}) {
    const target = `db.t${count++}`
    if (schema) await catalog.createTable(target, { schema })
    const { table, notes } = await importFiles(catalog, target, [file(content, name)], options)
    return { types: await typesOf(table), rows: await rowsOf(table), notes: notes.join('\n') }
  }
  return { catalog, warehouse, folder, file, load }
}

export const rowsOf = (table) => table.scan({ timestamps: 'string' }).toArray()

/** The columns' types, with only the kind of a nested one. */
export async function typesOf(table) {
  return Object.fromEntries((await table.schema()).fields.map(({ name, type }) => [name, type.type ?? type]))
}
