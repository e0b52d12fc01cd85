import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { Agent } from 'node:http'
import { setTimeout } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import { FirnlakeError } from '@firnlake/format'
import { folderOf, localPath } from '@firnlake/model/storage/location'
import { coreOf } from '@firnlake/table/catalog'
import { tableFiles } from '@firnlake/testkit/fixtures/warehouse'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { addSnapshot, caller, SCHEMA, served, setProperties, setRef, TABLES } from './support/rest-server.js'

const BIG_ID = 9007199254740993n
const field = (id, name, type, required = false) => ({ id, name, type, required })
const addSchema = (...fields) => ({ action: 'add-schema', schema: { type: 'struct', fields } })
const useSchema = (id = -1) => ({ action: 'set-current-schema', 'schema-id': id })
const addSpec = (...fields) => ({ action: 'add-spec', spec: { fields } })
const bucket = { name: 'b', 'source-id': 1, 'field-id': 1000, transform: 'bucket[4]' }
const identifier = (name, namespace = ['db']) => ({ namespace, name })

describe('names', () => {
  test('namespaces nest, page and keep properties', async () => {
    const { call } = await served()
    const names = ['"q', 'a b', 'c+d/%', '🧊']
    for (const name of names)
      await call('POST namespaces', { namespace: ['db', name], properties: { a: '1' } })
    const first = (await call('GET namespaces?parent=db&pageToken=&pageSize=3')).json
    const second = (await call(`GET namespaces?parent=db&pageSize=3&pageToken=${first['next-page-token']}`))
      .json
    expect([first.namespaces.length, second['next-page-token']]).toEqual([3, null])
    expect([...first.namespaces, ...second.namespaces].sort()).toEqual(names.map((name) => ['db', name]))
    expect((await call('GET namespaces?parent=db&pageSize=3')).json).toMatchObject({
      namespaces: { length: 4 },
      'next-page-token': null,
    })
    for (const name of [...names.map(encodeURIComponent), 'a+b'])
      expect((await call(`HEAD namespaces/db%1F${name}`)).status).toBe(204)

    const path = 'namespaces/db%1Fa%20b'
    expect(
      (await call(`POST ${path}/properties`, { updates: { b: '2' }, removals: ['a', 'z'] })).json,
    ).toEqual({ updated: ['b'], removed: ['a'], missing: ['z'] })
    expect((await call(`POST ${path}/properties`, { updates: { b: '3' }, removals: ['b'] })).status).toBe(422)
    expect((await call(`GET ${path}`)).json).toEqual({ namespace: ['db', 'a b'], properties: { b: '2' } })
    expect((await call('POST namespaces', { namespace: ['db'] })).error).toMatchObject({
      code: 409,
      type: 'AlreadyExistsException',
    })
    expect((await call('DELETE namespaces/db')).error).toMatchObject({
      code: 409,
      type: 'NamespaceNotEmptyException',
    })
    expect((await call(`DELETE ${path}`)).status).toBe(204)
    expect((await call(`GET ${path}`)).error).toMatchObject({ code: 404, type: 'NoSuchNamespaceException' })
  })

  test('a table is renamed, dropped, registered and purged', async () => {
    const { call, catalog, folder } = await served()
    const rename = (destination) => call('POST tables/rename', { source: identifier('t'), destination })
    expect((await rename(identifier('t', ['absent']))).error.type).toBe('NoSuchNamespaceException')
    expect((await rename(identifier('a.b'))).status).toBe(204)
    expect((await call(`GET ${TABLES}`)).json.identifiers).toEqual([identifier('a.b')])
    const location = (await call(`GET ${TABLES}/a.b`)).json['metadata-location']
    expect((await call(`DELETE ${TABLES}/a.b?purgeRequested=False`)).status).toBe(204)
    writeFileSync(localPath(location), gzipSync(readFileSync(localPath(location))))
    const { json } = await call('POST namespaces/db/register', {
      name: 'back',
      'metadata-location': location,
    })
    expect(json.metadata.snapshots).toHaveLength(1)
    expect(await (await catalog.loadTable('db.back')).scan().count()).toBe(1)
    expect((await call(`DELETE ${TABLES}/back?purgeRequested=true`)).status).toBe(204)
    expect(tableFiles(folder)).toEqual([])
  })

  test('a Delta table is invisible, but its name is taken', async () => {
    const { call, catalog, commit } = await served()
    await catalog.createTable('db.d', { schema: { id: 'int' }, format: 'delta' })
    expect((await call(`GET ${TABLES}`)).json.identifiers).toEqual([identifier('t')])
    for (const { status } of [
      await call(`GET ${TABLES}/d`),
      await call(`HEAD ${TABLES}/d`),
      await call(`DELETE ${TABLES}/d`),
      await call(`DELETE ${TABLES}/d?purgeRequested=true`),
      await commit([], [], 'd'),
      await call('POST tables/rename', { source: identifier('d'), destination: identifier('e') }),
    ])
      expect(status).toBe(404)
    expect((await call(`POST ${TABLES}`, { name: 'd', schema: SCHEMA })).status).toBe(409)
    expect(await catalog.listTables()).toEqual(['db.d', 'db.t'])
  })
})

test("loading gives the file's own bytes, an ETag, and on request only the snapshots of refs", async () => {
  const { call, table } = await served()
  const { snapshotId } = await table.append([{ id: 2 }])
  const { text, json, headers } = await call(`GET ${TABLES}/t`)
  expect(text).toContain(readFileSync(localPath(json['metadata-location']), 'utf8'))
  const unlessSame = { 'if-none-match': headers.etag }
  expect((await call(`GET ${TABLES}/t`, undefined, unlessSame)).status).toBe(304)
  const refs = await call(`GET ${TABLES}/t?snapshots=refs`, undefined, unlessSame)
  expect(refs.json.metadata.snapshots.map((each) => BigInt(each['snapshot-id']))).toEqual([snapshotId])
  await table.append([{ id: 3 }])
  expect((await call(`GET ${TABLES}/t`, undefined, unlessSame)).status).toBe(200)
})

test('a staged table has fresh ids, and appears only with its one commit', async () => {
  const { call, commit, folder } = await served()
  const before = tableFiles(folder)
  const { metadata } = (
    await call(`POST ${TABLES}`, {
      name: 's',
      'stage-create': true,
      schema: { type: 'struct', fields: [field(7, 'a', 'int'), field(1, 'id', 'int')] },
      'partition-spec': { fields: [bucket] },
    })
  ).json
  expect(metadata['partition-specs']).toEqual([{ 'spec-id': 0, fields: [{ ...bucket, 'source-id': 2 }] }])
  expect(tableFiles(folder)).toEqual(before)
  const updates = [
    { action: 'assign-uuid', uuid: metadata['table-uuid'] },
    { action: 'add-schema', schema: metadata.schemas[0] },
    useSchema(),
    { action: 'add-spec', spec: metadata['partition-specs'][0] },
    { action: 'set-default-spec', 'spec-id': -1 },
    { action: 'add-sort-order', 'sort-order': metadata['sort-orders'][0] },
    { action: 'set-default-sort-order', 'sort-order-id': -1 },
    { action: 'set-location', location: metadata.location },
    setProperties(metadata.properties),
  ]
  const create = (some) => commit(some, [{ type: 'assert-create' }], 's')
  expect((await create(updates.slice(0, 3))).status).toBe(400)
  expect((await create(updates)).json.metadata).toEqual({
    ...metadata,
    'last-updated-ms': expect.any(Number),
  })
  expect((await create(updates)).error).toMatchObject({ code: 409, type: 'CommitFailedException' })
})

describe('commits', () => {
  test('a snapshot keeps every digit of its id, lands once, and cannot turn the log back', async () => {
    const { commit, load, table } = await served()
    const add = addSnapshot(await load(), { 'timestamp-ms': 5 })
    const { metadata } = (await commit([add, setRef('main', BIG_ID)])).json
    expect(metadata['current-snapshot-id']).toBe(BIG_ID)
    const [earlier, later] = metadata['snapshot-log'].map((entry) => entry['timestamp-ms'])
    expect(later).toBeGreaterThanOrEqual(earlier)
    expect(await table.scan({ snapshotId: BIG_ID }).count()).toBe(1)
    expect((await commit([add])).error).toMatchObject({
      code: 400,
      message: expect.stringContaining('already'),
    })
  })

  test('a snapshot is logged at its own time, unless that is yet to come', async () => {
    const { commit, load } = await served()
    const loggedAt = async (id, time) => {
      const add = addSnapshot(await load(), { 'snapshot-id': id, 'timestamp-ms': time })
      return (await commit([add, setRef('main', id)])).json.metadata['snapshot-log'].at(-1)['timestamp-ms']
    }
    const time = (await load())['last-updated-ms'] + 1
    expect(await loggedAt(1, time)).toBe(time)
    expect(await loggedAt(2, time + 1e9)).toBe((await load())['last-updated-ms'])
  })

  test('what another commit has outdated is a 409, and changes nothing', async () => {
    const { commit, load, table } = await served()
    await table.upgradeFormatVersion(3)
    await table.createTag('kept')
    await table.append([{ id: 2 }])
    const before = await load()
    const tagged = before.refs.kept['snapshot-id']
    const requirements = [
      { type: 'assert-table-uuid', uuid: 'f79c3e09-677c-4bbd-a479-3f349cb785e7' },
      { type: 'assert-ref-snapshot-id', ref: 'main', 'snapshot-id': tagged },
      { type: 'assert-ref-snapshot-id', ref: 'kept', 'snapshot-id': null },
      ...[
        'current-schema',
        'last-assigned-field',
        'default-spec',
        'last-assigned-partition',
        'default-sort-order',
      ].map((what) => ({ type: `assert-${what}-id`, [`${what}-id`]: 77 })),
    ]
    const answers = [
      ...requirements.map((each) => commit([setProperties({ a: '1' })], [each])),
      commit([addSnapshot(before, { 'sequence-number': 2, 'first-row-id': 2 })]),
      commit([addSnapshot(before, { 'first-row-id': 1 })]),
      commit([{ action: 'remove-snapshots', 'snapshot-ids': [tagged] }]),
      commit([addSchema(field(1, 'n', 'int')), useSchema(), { action: 'remove-schemas', 'schema-ids': [0] }]),
      commit([
        addSpec(bucket),
        { action: 'set-default-spec', 'spec-id': -1 },
        { action: 'remove-partition-specs', 'spec-ids': [0] },
      ]),
    ]
    for (const { error } of await Promise.all(answers))
      expect(error).toMatchObject({ code: 409, type: 'CommitFailedException' })
    expect(await load()).toEqual(before)
    expect(
      (await commit([addSnapshot(before, { 'first-row-id': 2, 'added-rows': 5 })])).json.metadata[
        'next-row-id'
      ],
    ).toBe(7)
  })

  test('an update that would harm the table is a 400 that says why', async () => {
    const { commit, load } = await served()
    const before = await load()
    const id = before['current-snapshot-id']
    const sortKey = { 'source-id': 9, transform: 'identity', direction: 'asc', 'null-order': 'nulls-last' }
    for (const [message, ...updates] of [
      ['no table update', { action: 'explode' }],
      ['UUID for life', { action: 'assign-uuid', uuid: 'f79c3e09-677c-4bbd-a479-3f349cb785e7' }],
      ['cannot go back', { action: 'upgrade-format-version', 'format-version': 1 }],
      ['version 4 is not supported', { action: 'upgrade-format-version', 'format-version': 4 }],
      ['added none', useSchema()],
      ['no schema 5', useSchema(5)],
      ['shares the id', addSchema(field(1, 'a', 'int'), field(1, 'b', 'int'))],
      ['Field ids run', addSchema(field(2 ** 31, 'a', 'int'))],
      ['needs format version 3', addSchema(field(2, 'a', 'timestamp_ns'))],
      ['from int to string', addSchema(field(1, 'id', 'string')), useSchema()],
      ['rows lack it', addSchema(field(2, 'a', 'int', true)), useSchema()],
      ['cannot apply', addSpec({ ...bucket, transform: 'day' })],
      ['something else', addSpec(bucket), addSpec({ ...bucket, transform: 'bucket[5]' })],
      [
        'schema lacks',
        addSpec(bucket),
        { action: 'set-default-spec', 'spec-id': -1 },
        addSchema(field(2, 'a', 'int')),
        useSchema(),
      ],
      ['schema lacks', { action: 'add-sort-order', 'sort-order': { 'order-id': 1, fields: [sortKey] } }],
      ['current schema cannot', { action: 'remove-schemas', 'schema-ids': [0] }],
      ['spec cannot', { action: 'remove-partition-specs', 'spec-ids': [0] }],
      ['no snapshot 5', setRef('main', 5)],
      ['must be a branch', setRef('main', id, 'tag')],
      ['out of range', { ...setRef('b', id), 'max-ref-age-ms': 0 }],
      ['signed 64-bit', addSnapshot(before, { 'snapshot-id': 2n ** 63n })],
      ['needs a summary', addSnapshot(before, { summary: undefined })],
      ['table lacks', addSnapshot(before, { 'schema-id': 3 })],
      ['cannot be read', addSnapshot(before, { 'manifest-list': `${before.location}/metadata/absent.avro` })],
      [
        'blob-metadata is missing',
        {
          action: 'set-statistics',
          statistics: {
            'snapshot-id': id,
            'statistics-path': 'p',
            'file-size-in-bytes': 1,
            'file-footer-size-in-bytes': 1,
          },
        },
      ],
      ['whole number', setProperties({ 'commit.retry.num-retries': 'many' })],
    ])
      expect((await commit(updates)).error, message).toMatchObject({
        code: 400,
        message: expect.stringContaining(message),
      })
    expect(await load()).toEqual(before)
  })

  test('an equal schema, spec or order keeps its id, and unused ones can go', async () => {
    const { commit } = await served()
    await commit([addSchema(field(1, 'id', 'long')), addSpec(bucket)])
    const { metadata } = (
      await commit([
        addSchema(field(1, 'id', 'long')),
        useSchema(),
        addSchema(field(1, 'other', 'long')),
        addSpec(),
        { action: 'set-default-spec', 'spec-id': -1 },
        { action: 'add-sort-order', 'sort-order': { 'order-id': 4, fields: [] } },
        { action: 'set-default-sort-order', 'sort-order-id': -1 },
        { action: 'remove-schemas', 'schema-ids': [2] },
        { action: 'remove-partition-specs', 'spec-ids': [1] },
      ])
    ).json
    expect(metadata).toMatchObject({
      'current-schema-id': 1,
      schemas: [{ 'schema-id': 0 }, { 'schema-id': 1 }],
      'partition-specs': [{ 'spec-id': 0 }],
      'sort-orders': [{ 'order-id': 0 }],
    })
  })

  test('statistics, keys and the location are set, kept by our own commits, and removed', async () => {
    const { commit, load, table, folder } = await served()
    const { location, 'current-snapshot-id': id } = await load()
    const file = { 'snapshot-id': id, 'statistics-path': `${location}/metadata/s`, 'file-size-in-bytes': 9 }
    const statistics = { ...file, 'file-footer-size-in-bytes': 4, 'blob-metadata': [] }
    const key = { 'key-id': 'k', 'encrypted-key-metadata': 'AA==' }
    await commit([
      { action: 'set-statistics', statistics: { ...statistics, 'file-size-in-bytes': 8 } },
      { action: 'set-statistics', statistics },
      { action: 'set-partition-statistics', 'partition-statistics': file },
      { action: 'add-encryption-key', 'encryption-key': key },
      { action: 'set-location', location: `${folder}/moved` },
    ])
    await table.append([{ id: 2 }])
    expect(await load()).toMatchObject({
      statistics: [statistics],
      'partition-statistics': [file],
      'encryption-keys': [key],
      location: `${folder}/moved`,
    })
    const { json } = await commit([
      { action: 'remove-statistics', 'snapshot-id': id },
      { action: 'remove-partition-statistics', 'snapshot-id': id },
      { action: 'remove-encryption-key', 'key-id': 'k' },
      { action: 'remove-snapshot-ref', 'ref-name': 'main' },
    ])
    expect(json.metadata).toMatchObject({
      statistics: [],
      'partition-statistics': [],
      'encryption-keys': [],
      'current-snapshot-id': -1,
    })
    expect(await table.scan().count()).toBe(0)
  })

  describe('a client that has lost twice is not overtaken', () => {
    const mainAt = (id) => [{ type: 'assert-ref-snapshot-id', ref: 'main', 'snapshot-id': id }]

    /** Commits over one connection that stays open. */
    function overOneConnection({ url }) {
      const agent = new Agent({ keepAlive: true })
      onTestFinished(() => agent.destroy())
      return (updates, requirements) => caller(url, agent)(`POST ${TABLES}/t`, { updates, requirements })
    }

    test('by a direct writer, for a while', async () => {
      const { server, load, table } = await served()
      const commit = overOneConnection(server)
      for (const _ of [1, 2]) expect((await commit([setProperties({ a: '1' })], mainAt(5))).status).toBe(409)
      const { 'current-snapshot-id': seen } = await load()
      const appending = table.append([{ id: 2 }])
      await Promise.race([appending, setTimeout(700)])
      expect((await commit([setProperties({ a: '2' })], mainAt(seen))).json.metadata.properties.a).toBe('2')
      await appending

      // A client that never comes back only delays the others.
      for (const _ of [1, 2]) expect((await commit([setProperties({ a: '3' })], mainAt(5))).status).toBe(409)
      await table.append([{ id: 3 }])
      expect([await table.scan().count(), (await load()).properties.a]).toEqual([3, '2'])
    })

    test('by another client, even if its own tries come on different connections', async () => {
      const { commit, load } = await served()
      const metadata = await load()
      const append = (id, parentId) =>
        commit([addSnapshot(metadata, { 'snapshot-id': id }), setRef('main', id)], mainAt(parentId))
      for (const _ of [1, 2]) expect((await append(7, 5)).status).toBe(409)
      const other = append(8, metadata['current-snapshot-id'])
      await Promise.race([other, setTimeout(300)])
      expect((await append(7, metadata['current-snapshot-id'])).status).toBe(200)
      expect((await other).status).toBe(409)
    })
  })

  test('a transaction changes every table or none', async () => {
    const { call, load, catalog } = await served()
    await catalog.createTable('db.u', { schema: { id: 'int' } })
    const change = (name, id) => ({
      identifier: identifier(name),
      requirements: [{ type: 'assert-current-schema-id', 'current-schema-id': id }],
      updates: [setProperties({ a: '1' })],
    })
    const transact = async (...changes) => [
      (await call('POST transactions/commit', { 'table-changes': changes })).status,
      (await load('t')).properties.a,
      (await load('u')).properties.a,
    ]
    expect(await transact(change('t', 0), change('u', 5))).toEqual([409, undefined, undefined])
    expect(await transact(change('t', 0), change('absent', 0))).toEqual([404, undefined, undefined])
    expect(await transact(change('t', 0), change('t', 0))).toEqual([400, undefined, undefined])
    expect(await transact(change('t', 0), change('u', 0))).toEqual([204, '1', '1'])
  })

  test('a snapshot whose new data file is missing is refused', async () => {
    const { commit, load, table } = await served()
    const add = addSnapshot(await load(), { 'parent-snapshot-id': undefined })
    rmSync(localPath((await table.scan().plan())[0].path))
    expect((await commit([add])).error).toMatchObject({
      code: 400,
      message: expect.stringContaining('.parquet'),
    })
  })

  test('a snapshot whose manifests add fewer files than its summary says is refused', async () => {
    const { commit, load } = await served()
    const before = await load()
    const claim = (counts, others) =>
      addSnapshot(before, { summary: { operation: 'overwrite', ...counts }, ...others })
    const one = { 'added-data-files': '1' }
    // Without a parent, the one file of the list is the snapshot's own.
    const orphan = { 'parent-snapshot-id': undefined }
    const expireParent = { action: 'remove-snapshots', 'snapshot-ids': [before['current-snapshot-id']] }
    for (const [message, ...updates] of [
      ['add 0 of the 1 new', claim(one)],
      ['add 0 of the 1 new', claim(one), setRef('main', BIG_ID), expireParent],
      ['add 1 of the 2 new', claim({ 'added-data-files': '2' }, orphan)],
      ['add 1 of the 2 new', claim({ ...one, 'added-delete-files': '1' }, orphan)],
    ])
      expect((await commit(updates)).error).toMatchObject({
        code: 400,
        message: expect.stringContaining(message),
      })
    expect(await load()).toEqual(before)
    expect((await commit([claim(one, orphan)])).status).toBe(200)
  })

  test.each([
    ['counted as a data file', { summary: { operation: 'delete', 'added-data-files': '1' } }, false],
    ['in a commit that expires the parent', {}, true],
  ])('a new delete file is found when it is %s', async (_, changes, expiresParent) => {
    const { commit, load, table } = await served()
    await table.updateProperties({ set: { 'write.delete.mode': 'merge-on-read' } })
    const parent = await table.append([{ id: 2 }, { id: 3 }])
    const { snapshotId } = await table.delete('id = 2')
    const written = await load()
    const remove = (id) => ({ action: 'remove-snapshots', 'snapshot-ids': [id] })
    await commit([setRef('main', parent.snapshotId), remove(snapshotId)])
    const snapshot = {
      ...written.snapshots.at(-1),
      'sequence-number': written['last-sequence-number'] + 1,
      ...changes,
    }
    const updates = [{ action: 'add-snapshot', snapshot }, setRef('main', snapshotId)]
    expect((await commit(expiresParent ? [...updates, remove(parent.snapshotId)] : updates)).status).toBe(200)
    expect(await table.scan().count()).toBe(2)
  })

  test("the client's files are flushed with the commit", async () => {
    const { catalog, commit, load } = await served()
    const flush = vi.spyOn(coreOf(catalog).storage, 'flush')
    const add = addSnapshot(await load())
    await commit([add])
    expect(flush.mock.calls.flat(2)).toContain(add.snapshot['manifest-list'])
  })

  test('an unknown outcome is a 500, and so is a commit whose table is gone before it is read back', async () => {
    const { catalog, commit } = await served()
    const core = coreOf(catalog)
    const unknown = { code: 500, type: 'CommitStateUnknownException' }
    vi.spyOn(core, 'commit').mockRejectedValueOnce(new FirnlakeError('COMMIT_STATE_UNKNOWN', 'Who knows.'))
    expect((await commit([setProperties({ a: '1' })])).error).toMatchObject(unknown)
    vi.spyOn(core, 'loadTable').mockRejectedValueOnce(new FirnlakeError('TABLE_NOT_FOUND', 'Renamed.'))
    expect((await commit([setProperties({ a: '1' })])).error).toMatchObject(unknown)
  })
})

test('a malformed request gets a 400 that names the fault and quotes no body', async () => {
  const { call } = await served()
  const deep = (inner) => `${'['.repeat(50_000)}${inner}${']'.repeat(50_000)}`
  for (const [line, body, message] of [
    ['POST namespaces', undefined, 'needs a JSON body'],
    ['POST namespaces', '{"password": hunter2}', 'not valid JSON'],
    ['POST namespaces', Buffer.from([0x22, 0xff, 0x22]), 'UTF-8'],
    ['POST namespaces', '[]', 'must be an object'],
    ['POST namespaces', deep(1), 'nests'],
    ['POST namespaces', deep(BIG_ID), 'nests'],
    ['POST namespaces', { namespace: [1] }, 'list of strings'],
    ['POST namespaces', { namespace: [] }, 'at least one level'],
    ['POST namespaces', { namespace: ['a.b'] }, 'holds a dot'],
    ['POST namespaces', { namespace: ['a\0'] }, 'control character'],
    [`POST ${TABLES}`, { name: 'x' }, 'body.schema must be an object'],
    [`POST ${TABLES}`, { name: '', schema: SCHEMA }, 'empty'],
    [`POST ${TABLES}/t`, { requirements: [] }, 'body.updates is missing'],
    [`POST ${TABLES}/t`, { requirements: [{ type: 'constructor' }], updates: [] }, 'no requirement'],
    [`POST ${TABLES}/t`, { identifier: identifier('u'), requirements: [], updates: [] }, 'different tables'],
    ['GET namespaces/%E0%A4', undefined, 'escaped'],
    ['GET namespaces?pageSize=0', undefined, 'pageSize'],
    ['GET namespaces?pageToken=!', undefined, 'pageToken'],
    [`DELETE ${TABLES}/t?purgeRequested=maybe`, undefined, 'purgeRequested'],
  ]) {
    const { error, text } = await call(line, body)
    expect(error, message).toEqual({
      code: 400,
      type: 'BadRequestException',
      message: expect.stringContaining(message),
    })
    expect(text).not.toContain('hunter2')
  }
})

test('Iceberg Java is told where a namespace keeps its tables', async () => {
  const { call, load } = await served()
  const { json } = await call('GET namespaces/db', undefined, { 'x-client-version': 'Apache Iceberg 1.4.2' })
  expect(json.properties).toEqual({ location: folderOf((await load()).location) })
})
