import { expect } from 'vitest'
import { Catalog } from '../../src/catalog.js'
import { backendStorage, openCore } from './backend.js'
import { DELTA_MODES, inFormat } from './formats.js'
import { storedFiles, tempFolder } from './warehouse.js'

/** The properties for a format version, with one mode for all row operations. */
export function modeProperties(version, mode) {
  const modes = ['delete', 'update', 'merge'].map((operation) => [`write.${operation}.mode`, mode])
  return { 'format-version': String(version), ...Object.fromEntries(modes) }
}

export const COPY_ON_WRITE = modeProperties(2, 'copy-on-write')
export const POSITION_DELETES = modeProperties(2, 'merge-on-read')
export const DELETION_VECTORS = modeProperties(3, 'merge-on-read')

/** Iceberg's three ways to take a row out of a file, for `describe.each`. */
export const ICEBERG_MODES = [
  ['copy-on-write', COPY_ON_WRITE],
  ['position deletes', POSITION_DELETES],
  ['deletion vectors', DELETION_VECTORS],
]

/** Those of both formats. */
export const MODES = [...ICEBERG_MODES, ...DELTA_MODES]

/** The table `db.t` on watched storage, after one append for each of `appends`. */
export async function tableWith(definition, ...appends) {
  const [folder, storage] = [tempFolder(), backendStorage()]
  const core = await openCore(folder, { storage })
  const catalog = new Catalog(core)
  const table = await catalog.createTable('db.t', inFormat(definition))
  for (const rows of appends) await table.append(rows)

  /** What a call resolves or rejects with, having checked that it left no trace. */
  async function traceless(call) {
    const state = async () => [await table.history(), await table.schema(), await storedFiles(folder)]
    const before = await state()
    const outcome = await call().catch((error) => error)
    expect(await state()).toEqual(before)
    return outcome
  }
  return { table, catalog, core, folder, storage, traceless }
}

/** A scan's rows, by `id`. */
export async function rowsOf(table, options) {
  return (await table.scan(options).toArray()).sort((a, b) => Number(a.id) - Number(b.id))
}

/** The values of each row of a scan, by `id`. */
export async function valuesOf(table, options) {
  return (await rowsOf(table, options)).map(Object.values)
}

/** The `id` of each row of a scan, in ascending order. */
export async function idsOf(table, options) {
  return (await rowsOf(table, options)).map(({ id }) => id)
}

/** What the result of a change that committed must match. */
export function counts({ inserted = 0, updated = 0, deleted = 0 }) {
  return { committed: true, insertedRows: inserted, updatedRows: updated, deletedRows: deleted }
}

export const times = (length, make) => Array.from({ length }, (_, index) => make(index))
