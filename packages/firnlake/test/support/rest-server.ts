import { request } from 'node:http'
import { join } from 'node:path'
import { parseJson, stringifyJson } from '@firnlake/format/internal'
import { onTestFinished } from 'vitest'
import { serveCatalog } from '../../src/index.js'
import { openTestCatalog, tempFolder } from './warehouse.js'

export const TABLES = 'namespaces/db/tables'
export const SCHEMA = { type: 'struct', fields: [{ id: 1, name: 'id', required: false, type: 'int' }] }

/** Calls a server as `call('GET config')`. Unlike `fetch`, it sends any header and path as given. */
export function caller(url) {
  return (line, body, headers = {}) =>
    new Promise((resolve, reject) => {
      const [method, path] = line.split(' ')
      const options = {
        method,
        path: `/v1/${path}`,
        agent: false,
        headers: { 'content-type': 'application/json', ...headers },
      }
      const sent = request(url, options, async (response) => {
        const text = Buffer.concat(await response.toArray()).toString()
        const json = text ? parseJson(text) : undefined
        resolve({ status: response.statusCode, headers: response.headers, text, json, error: json?.error })
      })
      sent.on('error', reject).end(body?.constructor === Object ? stringifyJson(body) : body)
    })
}

/** A served warehouse with the table `db.t`, which has one row. `outside` is the folder around the warehouse. */
export async function served(options = {}) {
  const outside = tempFolder()
  const { catalog, folder } = await openTestCatalog(join(outside, 'warehouse'), { durable: false })
  const table = await catalog.createTable('db.t', { schema: { id: 'int' }, data: [{ id: 1 }] })
  const server = await serveCatalog(catalog, { port: 0, ...options })
  onTestFinished(() => server.close())
  const call = caller(server.url)
  const load = async (name = 't') => (await call(`GET ${TABLES}/${name}`)).json.metadata
  const commit = (updates, requirements = [], name = 't') =>
    call(`POST ${TABLES}/${name}`, { updates, requirements })
  return { catalog, folder, outside, table, server, call, load, commit }
}

/** The update that adds a snapshot with the files of the table's last. */
export function addSnapshot(metadata, changes = {}) {
  const last = metadata.snapshots.at(-1)
  const snapshot = {
    ...last,
    'snapshot-id': 9007199254740993n,
    'parent-snapshot-id': last['snapshot-id'],
    'sequence-number': metadata['last-sequence-number'] + 1,
    summary: Object.fromEntries(Object.entries(last.summary).filter(([key]) => !key.startsWith('added-'))),
  }
  return { action: 'add-snapshot', snapshot: { ...snapshot, ...changes } }
}

export const setRef = (name, id, type = 'branch') => ({
  action: 'set-snapshot-ref',
  'ref-name': name,
  'snapshot-id': id,
  type,
})
export const setProperties = (updates) => ({ action: 'set-properties', updates })
