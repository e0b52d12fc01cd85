import type { Work } from '@firnlake/catalog/api/catalog'
import { parseTableName } from '@firnlake/catalog/api/names'
import { FENCE_HEADER } from '@firnlake/catalog/rest/rest-commit-target'
import type { Change } from '@firnlake/format/update/operation'
import { FirnlakeError } from '@firnlake/model/errors'
import type { Storage } from '@firnlake/model/storage/storage'
import { foldersOf, liesIn, movesFolder } from '../access/confinement.js'
import { ClientCommit } from '../commit/client-commit.js'
import { marksOf } from '../commit/fair-commits.js'
import { readCommit } from '../protocol/read-commit.js'
import { namespaceOf, readIdentifier } from '../protocol/read-request.js'
import { badRequest } from '../protocol/refusal.js'
import { commitCreation, createTable, registerTable } from './create-table.js'
import { loadCommitted, loadTable } from './load-table.js'
import { type Answer, type Call, claiming, pageOf, type Route, type Service } from './route.js'

const TABLES = 'namespaces/{namespace}/tables'
const TABLE = `${TABLES}/{table}`

/** After a conflict the server cannot redo a client's work, so the conflict goes back to the client. */
const CLIENT_WORK: Work = { canRunAgain: () => false, runAgain: async () => [] }

/** The endpoints for tables. */
export const TABLE_ROUTES: readonly Route[] = [
  { method: 'GET', path: TABLES, handle: listTables },
  { method: 'POST', path: TABLES, writes: true, handle: claiming(createTable) },
  { method: 'POST', path: 'namespaces/{namespace}/register', writes: true, handle: claiming(registerTable) },
  {
    method: 'GET',
    path: TABLE,
    async handle(service, call) {
      const snapshots = call.query('snapshots') ?? 'all'
      if (snapshots !== 'all' && snapshots !== 'refs') throw badRequest('snapshots must be all or refs.')
      return loadTable(service, call.table().name, {
        onlyRefs: snapshots === 'refs',
        ifNoneMatch: call.header('if-none-match'),
      })
    },
  },
  {
    method: 'HEAD',
    path: TABLE,
    handle: async ({ catalog }, call) => void (await catalog.loadTable(call.table().name)),
  },
  { method: 'POST', path: TABLE, writes: true, handle: commitTable },
  { method: 'DELETE', path: TABLE, writes: true, handle: dropTable },
  {
    method: 'POST',
    path: `${TABLE}/metrics`,
    handle: async (_, call) => void call.body((json) => json.string('report-type')),
  },
  { method: 'POST', path: 'tables/rename', writes: true, handle: renameTable },
  { method: 'POST', path: 'transactions/commit', writes: true, handle: commitTransaction },
]

/** Runs a commit. One that gives a table another folder first waits for other requests that claim a folder. */
function land(
  { confinement }: Service,
  changes: readonly Change[],
  commit: () => Promise<unknown>,
): Promise<unknown> {
  return changes.some(({ updates }) => updates.some(movesFolder)) ? confinement.claim(commit) : commit()
}

async function listTables({ catalog }: Service, call: Call): Promise<Answer> {
  const { names, next } = pageOf(await catalog.listTables(namespaceOf(call.levels)), call)
  const identifiers = []
  for (const name of names) {
    if (!(await catalog.delta.locate(name)))
      identifiers.push({ namespace: call.levels, name: parseTableName(name).table })
  }
  return { body: { identifiers, 'next-page-token': next } }
}

async function commitTable(service: Service, call: Call): Promise<Answer> {
  const table = call.table()
  const request = call.body((json) => {
    if (json.has('identifier') && readIdentifier(json.object('identifier')).name !== table.name)
      throw badRequest('The body and the path name different tables.')
    return readCommit(json)
  })
  if (request.creates) return service.confinement.claim(() => commitCreation(service, table, request))
  const commit = new ClientCommit(service, request, call.header(FENCE_HEADER))
  const marks = marksOf(request, call.connection)
  await land(service, [request], () => service.commits.commit(table.name, commit, marks))
  // The commit has landed, so a failure here must not be taken for its own.
  if (request.updates.some(({ action }) => action === 'replace-snapshots'))
    await service.catalog.scrub?.().catch(() => false)
  return loadCommitted(service, table.name)
}

async function commitTransaction(service: Service, call: Call): Promise<undefined> {
  const changes = call.body((json) =>
    json
      .objects('table-changes')
      .map((each) => ({ ...readIdentifier(each.object('identifier')), ...readCommit(each) })),
  )
  const names = changes.map(({ name }) => name)
  if (new Set(names).size < names.length) throw badRequest('A transaction lists each table once.')
  if (changes.some(({ creates }) => creates))
    throw badRequest('A transaction cannot create a table. Create it first.')
  const fences = call.header(FENCE_HEADER)?.split(',')
  const commits = changes.map((change, index) => new ClientCommit(service, change, fences?.[index]))
  if (changes.length > 0)
    await land(service, changes, () => service.catalog.transact(names, commits, CLIENT_WORK))
}

async function renameTable(service: Service, call: Call): Promise<undefined> {
  const { from, to } = call.body((json) => ({
    from: readIdentifier(json.object('source')),
    to: readIdentifier(json.object('destination')),
  }))
  await requireNotDelta(service, from.name)
  await service.catalog.namespaceProperties(to.namespace)
  await service.catalog.renameTable(from.name, to.name)
}

async function dropTable(service: Service, call: Call): Promise<undefined> {
  const { name } = call.table()
  // PyIceberg sends Python's `True`.
  const wantsPurge = call.query('purgeRequested')?.toLowerCase() ?? 'false'
  if (wantsPurge !== 'true' && wantsPurge !== 'false')
    throw badRequest('purgeRequested must be true or false.')
  await requireNotDelta(service, name)
  await (wantsPurge === 'true' ? purge(service, name) : service.catalog.dropTable(name))
}

/** Files that the table lists outside its own folders, or reaches through a link, are neither read nor deleted. */
async function purge({ catalog, confinement, purgeTable }: Service, name: string): Promise<void> {
  const { metadata } = await catalog.loadTable(name)
  confinement.requireTable(metadata)
  const folders = foldersOf(metadata)
  const storage: Storage = {
    ...confinement.storage,
    delete: (...locations) =>
      catalog.storage.delete(
        ...locations.filter((each) => confinement.allows(each) && liesIn(each, folders)),
      ),
  }
  await purgeTable(
    {
      id: catalog.id,
      storage,
      runtime: catalog.runtime,
      requireWritable: () => catalog.requireWritable(),
      loadTable: (table) => catalog.loadTable(table),
      dropTable: (table) => catalog.dropTable(table),
      claimsOfOthers: (table) => catalog.claimsOfOthers(table),
    },
    name,
  )
}

/** The catalog would rename and drop a Delta Lake table too, but to an Iceberg client there is none. */
async function requireNotDelta({ catalog }: Service, name: string): Promise<void> {
  if (await catalog.delta.locate(name))
    throw new FirnlakeError('TABLE_NOT_FOUND', `There is no Iceberg table ${name}.`, { table: name })
}
