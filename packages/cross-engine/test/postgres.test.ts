import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { inspect, promisify } from 'node:util'
import { openPostgresCatalog } from '@firnlake/catalog'
import { sqliteDriver } from '@firnlake/catalog/sqlite/driver'
import { fakeClock } from '@firnlake/testkit/faults/watched-storage'
import { allFiles, append, schema as coreSchema, NAME } from '@firnlake/testkit/fixtures/core-catalog'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { startMinio } from '@firnlake/testkit/servers/minio'
import { freePort } from '@firnlake/testkit/servers/places'
import { queryPostgres, startPostgres } from '@firnlake/testkit/servers/postgres'
import { backupWarehouse, moveCatalog, openCatalog, rebuildCatalog, relocateWarehouse } from 'firnlake'
import pg from 'pg'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { startProxy } from './support/postgres-proxy.js'
import { pyiceberg } from './support/pyiceberg.js'
import { range, readIds } from './support/warehouse.js'

const schema = { id: 'int' }
const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url))
const node = (...args) => promisify(execFile)(process.execPath, args)
const cli = (...args) => node(pathOf('../../../dist/cli/main.js'), ...args)
const changed = (url, parts) => Object.assign(new URL(url), parts).href
const failureOf = (promise) =>
  promise.then(
    () => expect.unreachable(),
    (error) => error,
  )

let [postgres, minio] = []
beforeAll(async () => {
  ;[postgres, minio] = await Promise.all([startPostgres(), startMinio()])
})
afterAll(() => Promise.all([postgres?.stop(), minio?.stop()]))

async function open(location, options = {}) {
  const catalog = await openCatalog(location, { durable: false, ...options })
  onTestFinished(() => catalog.close())
  return catalog
}

/** A new database with the empty table db.t. */
async function withTable() {
  const [url, folder] = [await postgres.newDatabase(), tempFolder()]
  const catalog = await open(url, { warehouse: folder })
  return { url, folder, catalog, table: await catalog.createTable('db.t', { schema }) }
}

test('8 processes append through PostgreSQL and MinIO while PostgreSQL crashes, and each row lands once', async () => {
  const [url, each] = [await postgres.newDatabase(), 6]
  const options = { warehouse: `${await minio.newBucket()}/lake`, properties: minio.properties }
  let acknowledged = 0
  const writers = range(0, 8).map((writer) => {
    const ids = range(writer * each, (writer + 1) * each)
    const running = node(pathOf('support/counting-writer.mjs'), JSON.stringify({ url, options, ids }))
    running.child.stdout.on('data', (text) => {
      acknowledged += text.split('\n').length - 1
    })
    onTestFinished(() => void running.child.kill())
    return running
  })
  const finished = Promise.all(writers)
  while (acknowledged < 2 * each) await Promise.race([finished, setTimeout(5)])
  await postgres.restart(async () => {
    await setTimeout(500)
    expect(acknowledged).toBeLessThan(8 * each)
  })
  await finished

  const table = await (await open(url, { properties: minio.properties })).loadTable('db.t')
  expect(await readIds(table)).toEqual(range(0, 8 * each))
  expect(await table.history()).toHaveLength(8 * each)
})

describe('a connection that breaks', () => {
  test.each([
    ['before the swap', 'FOR UPDATE', 'request', ''],
    ['within the swap', 'INSERT INTO firnlake_snapshots', 'answer'],
    ['with COMMIT on its way', 'COMMIT\0', 'request'],
    ['with the answer to COMMIT on its way', 'COMMIT\0', 'answer'],
    ['and whose COMMIT arrives while we ask what became of it', 'COMMIT\0', 'late'],
    ['within a read', 'FROM firnlake_index', 'request', ''],
  ])('%s: the append lands once', async (_, statement, how, after = undefined) => {
    const { url, table } = await withTable()
    const proxy = await startProxy(url)
    const remote = await (await open(proxy.url)).loadTable('db.t')
    proxy.breakAt(statement, how, after)
    const { snapshotId } = await remote.append([{ id: 1 }])
    expect(proxy.faults).toBe(1)
    expect(await table.history()).toMatchObject([{ snapshotId }])
    expect(await readIds(table)).toEqual([1])
  })

  test.each([
    ['request', 0],
    ['answer', 1],
  ])(
    'for good, losing the %s of COMMIT: the outcome is unknown and no file is deleted',
    async (how, landed) => {
      const [url, warehouse] = [await postgres.newDatabase(), tempFolder()]
      const [proxy, runtime] = [await startProxy(url), fakeClock()]
      const catalog = await openPostgresCatalog(proxy.url, { warehouse, runtime, durable: false })
      onTestFinished(() => catalog.close())
      await catalog.createTable(NAME, { schema: coreSchema })
      let [files, brokeMs] = []
      proxy.breakAt('COMMIT\0', how, undefined, () => {
        ;[files, brokeMs, proxy.isDown] = [allFiles(warehouse), runtime.time, true]
      })
      expect(await failureOf(append(catalog, 'a'))).toMatchObject({ code: 'COMMIT_STATE_UNKNOWN' })
      expect(Math.floor((runtime.time - brokeMs) / 10_000)).toBe(3)
      expect(allFiles(warehouse)).toEqual(files)
      proxy.isDown = false
      expect(await (await catalog.loadTable(NAME)).history.snapshots()).toHaveLength(landed)
    },
  )

  test('and leaves its transaction open holds up its table only until the server ends that', async () => {
    const { url, catalog, table } = await withTable()
    const other = await catalog.createTable('db.other', { schema })
    const proxy = await startProxy(url)
    const remote = await (await open(proxy.url)).loadTable('db.t')
    const vanished = new Promise((resolve) => proxy.breakAt('COMMIT\0', 'vanish', undefined, resolve))
    const appends = [remote.append([{ id: 1 }]), vanished.then(() => table.append([{ id: 2 }]))]
    await vanished
    await other.append([{ id: 3 }])
    expect([await readIds(table), await readIds(other)]).toEqual([[], [3]])
    await Promise.all(appends)
    expect(await readIds(table)).toEqual([1, 2])
  })
})

describe('writers side by side', () => {
  const winners = async (calls) => {
    const outcomes = await Promise.allSettled(calls)
    return outcomes.map(({ reason }) => reason?.code ?? 'won').sort()
  }

  test('all open an empty database at once, and one gets a name, of whichever format', async () => {
    const [url, warehouse] = [await postgres.newDatabase(), tempFolder()]
    const catalogs = await Promise.all(range(0, 8).map(() => open(url, { warehouse })))
    const creates = catalogs.map((each, at) =>
      each.createTable('db.t', { schema, format: at % 2 ? 'delta' : 'iceberg' }),
    )
    expect(await winners(creates)).toEqual([...Array(7).fill('TABLE_EXISTS'), 'won'])
    const renames = catalogs.map((each, at) => each.renameTable('db.t', `db.t${at}`))
    expect(await winners(renames)).toEqual([...Array(7).fill('TABLE_NOT_FOUND'), 'won'])
  })

  test('transactions over two tables, named in either order, land whole', async () => {
    const { url, catalog, table } = await withTable()
    const other = await catalog.createTable('db.u', { schema })
    await Promise.all(
      range(0, 6).map(async (id) =>
        (await open(url)).transaction(id % 2 ? ['db.t', 'db.u'] : ['db.u', 'db.t'], async (...both) => {
          for (const each of both) await each.append([{ id }])
        }),
      ),
    )
    expect([await readIds(table), await readIds(other)]).toEqual([range(0, 6), range(0, 6)])
  })

  test('an index that takes several statements to rebuild is whole', async () => {
    const { url, catalog, table } = await withTable()
    const { metadata_location: file } = (await queryPostgres(url, 'SELECT * FROM iceberg_tables'))[0]
    const metadata = JSON.parse(readFileSync(fileURLToPath(new URL(file, 'file:')), 'utf8'))
    const snapshot = (id) => ({
      'snapshot-id': id,
      'sequence-number': 0,
      'timestamp-ms': id,
      'manifest-list': `${file}.avro`,
      summary: { operation: 'append' },
    })
    writeFileSync(
      fileURLToPath(new URL(file, 'file:')),
      JSON.stringify({ ...metadata, snapshots: range(1, 1101).map(snapshot) }),
    )
    await catalog.loadTable(table.name)
    const rows = await queryPostgres(
      url,
      'SELECT position::int, snapshot_id::int FROM firnlake_snapshots ORDER BY 1',
    )
    expect(rows).toEqual(range(0, 1100).map((position) => ({ position, snapshot_id: position + 1 })))
  })

  test("a swap is flushed and sees the latest rows, whatever the database's defaults", async () => {
    const { url } = await withTable()
    await queryPostgres(
      url,
      `CREATE TABLE seen (flush TEXT, isolation TEXT);
       CREATE RULE watch AS ON UPDATE TO iceberg_tables DO ALSO
       INSERT INTO seen VALUES (current_setting('synchronous_commit'), current_setting('transaction_isolation'))`,
    )
    const lax = await open(
      `${url}?options=-csynchronous_commit%3Doff%20-cdefault_transaction_isolation%3Dserializable`,
    )
    await (await lax.loadTable('db.t')).append([{ id: 1 }])
    expect(await queryPostgres(url, 'SELECT * FROM seen')).toEqual([
      { flush: 'on', isolation: 'read committed' },
    ])
  })

  test("another engine's open transaction fails commits to its table only, once they have stalled", async () => {
    const { url, catalog } = await withTable()
    await catalog.createTable('db.other', { schema })
    // A clock that runs four times as fast, so that the test need not wait for twelve seconds.
    const start = Date.now()
    const runtime = { ...fakeClock(), now: () => start + 4 * (Date.now() - start) }
    const core = await openPostgresCatalog(url, { runtime })
    onTestFinished(() => core.close())
    const engine = new pg.Client({ connectionString: url })
    await engine.connect()
    onTestFinished(() => engine.end())
    await engine.query("BEGIN; SELECT 1 FROM iceberg_tables WHERE table_name = 't' FOR UPDATE")
    await append(core, 'a', 'db.other')
    expect(await failureOf(append(core, 'b'))).toMatchObject({
      code: 'CATALOG_FAILED',
      message: expect.stringMatching(/locked for 12 seconds without a commit.*pg_stat_activity/),
    })
    await engine.query('ROLLBACK')
    await append(core, 'c')
    expect((await (await catalog.loadTable('db.t')).history()).length).toBe(1)
  })

  test("another engine's uncommitted table takes the name", async () => {
    const { url, catalog } = await withTable()
    const engine = new pg.Client({ connectionString: url })
    await engine.connect()
    onTestFinished(() => engine.end())
    await engine.query("BEGIN; INSERT INTO iceberg_tables VALUES ('default', 'db', 'u', '/u.metadata.json')")
    const creating = failureOf(catalog.createTable('db.u', { schema, format: 'delta' }))
    while ((await engine.query('SELECT 1 FROM pg_locks WHERE NOT granted')).rowCount === 0)
      await setTimeout(5)
    await engine.query('COMMIT')
    expect(await creating).toMatchObject({ code: 'TABLE_EXISTS' })
  })
})

describe('opening', () => {
  test('the first warehouse is remembered, also for a catalog that is open already', async () => {
    const [url, first, second] = [await postgres.newDatabase(), tempFolder(), tempFolder()]
    await expect(open(url, { create: false })).rejects.toMatchObject({ code: 'CATALOG_NOT_FOUND' })
    const early = await open(url.replace('postgres:', 'postgresql+psycopg2:'))
    await expect(early.createTable('db.a', { schema })).rejects.toThrow(/--warehouse/)
    await open(url, { warehouse: first })
    await (await open(url, { warehouse: second })).createTable('db.b', { schema })
    await early.createTable('db.a', { schema })
    await (await open(url, { create: false })).createTable('db.c', { schema })
    expect([allFiles(first).length, allFiles(second).length]).toEqual([2, 1])
  })

  test('a warehouse that is malformed is not kept, nor is a URL in quotes taken for a folder', async () => {
    const url = await postgres.newDatabase()
    for (const warehouse of ['s3://me:hush@bucket/lake', 's3://', 'gs://me:hush@bucket/lake'])
      expect(inspect(await failureOf(open(url, { warehouse })))).not.toContain('hush')
    await expect(open(url, { create: false })).rejects.toMatchObject({ code: 'CATALOG_NOT_FOUND' })
    for (const wrapped of [` ${url}`, `"${url}"`])
      await expect(open(wrapped, { create: false })).rejects.toThrow(/^The PostgreSQL URL is malformed/)
  })

  test('a role that may only read does, even with the index out of date', async () => {
    const { url, table } = await withTable()
    await table.append([{ id: 1 }])
    await queryPostgres(
      url,
      `CREATE ROLE reader LOGIN PASSWORD 'p@ss/word'; GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader;
       DELETE FROM firnlake_index; UPDATE firnlake_catalog SET home = ''`,
    )
    const readerUrl = changed(url, { username: 'reader', password: 'p@ss/word' })
    const readable = await (await open(readerUrl, { warehouse: tempFolder() })).loadTable('db.t')
    await expect(readable.append([{ id: 2 }])).rejects.toMatchObject({ code: 'ACCESS_DENIED' })
    expect(await readIds(readable)).toEqual([1])
  })

  test('a role that may only change rows commits', async () => {
    const { url, table } = await withTable()
    await queryPostgres(
      url,
      `CREATE ROLE writer LOGIN PASSWORD 'w';
       GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO writer`,
    )
    const catalog = await open(changed(url, { username: 'writer', password: 'w' }))
    await catalog.createTable('db.u', { schema })
    await (await catalog.loadTable('db.t')).append([{ id: 1 }])
    expect(await readIds(table)).toEqual([1])
  })

  test('names are text, listed in the order of their bytes, and NUL is refused', async () => {
    const { catalog } = await withTable()
    const names = ["db.');--\\", 'db.?$1', 'db.Z', 'db._', 'db.t', 'db.é']
    for (const name of names.filter((each) => each !== 'db.t'))
      await (await catalog.createTable(name, { schema })).append([{ id: 1 }])
    expect(await catalog.listTables()).toEqual(names)
    await expect(catalog.createNamespace('x', { properties: { a: '\0' } })).rejects.toMatchObject({
      message: expect.stringContaining('NUL'),
      code: 'INVALID_ARGUMENT',
    })
    expect(await catalog.listNamespaces()).toEqual(['db'])
  })

  test('each mistake has its own error, without the password', async () => {
    const url = await postgres.newDatabase()
    const { password, host } = new URL(url)
    const silent = createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.0.1')
    await once(silent, 'listening')
    onTestFinished(() => void silent.close())
    const cases = [
      [changed(url, { password: `${password}x` }), 'ACCESS_DENIED', /password authentication failed/],
      [changed(url, { password: '', search: `password=${password}x` }), 'ACCESS_DENIED', /authentication/],
      [changed(url, { pathname: 'nothing' }), 'CATALOG_NOT_FOUND', /"nothing" does not exist/],
      [changed(url, { port: await freePort() }), 'CATALOG_FAILED', /ECONNREFUSED/],
      [
        changed(url, { port: silent.address().port, search: 'connect_timeout=1' }),
        'CATALOG_FAILED',
        /timeout/,
      ],
      [`${url}?sslmode=verify-full`, 'CATALOG_FAILED', /SSL/],
      [`${url}?sslrootcert=${tempFolder()}/none`, 'INVALID_ARGUMENT', /sslrootcert/],
      [`${url}?port=many`, 'INVALID_ARGUMENT', /malformed/],
      [`jdbc:postgresql://${host}/db?password=${password}`, 'INVALID_ARGUMENT', /malformed/],
      [`postgres://lake:x${password}`, 'INVALID_ARGUMENT', /malformed/],
      [`postgres:/lake:${password}@${host}/db`, 'INVALID_ARGUMENT', /malformed/],
      [`postgres://127.0.0.1:1/${password}@${host}/db`, 'INVALID_ARGUMENT', /malformed/],
    ]
    for (const [location, code, message] of cases) {
      const error = await failureOf(openCatalog(location))
      expect(error).toMatchObject({ code, message: expect.stringMatching(message) })
      expect(inspect(error, { depth: null, showHidden: true })).not.toContain(password)
    }
  })

  test('without a password, the error says where to put one, and the program can end', async () => {
    const url = changed(await postgres.newDatabase(), { password: '' })
    const program = `import { openCatalog } from 'firnlake'
      await openCatalog(process.argv[1]).catch((error) => console.log(error.code, error.message))`
    const options = { cwd: pathOf('.'), env: { HOME: tempFolder() }, timeout: 30_000 }
    const { stdout } = await promisify(execFile)(
      process.execPath,
      ['--input-type=module', '-e', program, url],
      options,
    )
    expect(stdout).toMatch(/^ACCESS_DENIED.*PGPASSWORD/)
  })
})

test('PyIceberg commits to our layout, we commit to its own, and it is shut out of a file that has moved', async () => {
  const [ours, theirs, file] = [await withTable(), await postgres.newDatabase(), tempFolder()]
  await ours.table.append([{ id: 1 }])
  await (await (await open(file)).createTable('old.t', { schema })).append([{ id: 7 }])
  await moveCatalog(file, ours.url)
  const connect = `
    from pyiceberg.catalog.sql import SqlCatalog
    def connect(url): return SqlCatalog("default", uri=url.replace("postgres:", "postgresql+psycopg2:"), warehouse=args["folder"])`
  const args = { ours: ours.url, theirs, folder: tempFolder(), file }
  const seen = await pyiceberg(
    args.folder,
    `${connect}
    ours, theirs = connect(args["ours"]), connect(args["theirs"])
    append(ours.load_table("db.t"), [{"id": 2}])
    theirs.create_namespace("py")
    append(theirs.create_table("py.t", pa.schema([("id", pa.int32())])), [{"id": 3}])
    # Our own layout has this column, which PyIceberg before 0.12 did not make.
    with theirs.engine.begin() as database:
        database.exec_driver_sql("ALTER TABLE iceberg_tables DROP COLUMN iceberg_type")
    closed = attempt(lambda: connect(f"sqlite:///{args['file']}/catalog.db").load_table("old.t").name())
    return [ids(ours.load_table("db.t").scan()), ids(ours.load_table("old.t").scan()), closed]`,
    args,
  )
  expect(seen).toEqual([[1, 2], [7], { error: expect.stringContaining('has moved to postgres://127.0.0.1') }])
  expect(await readIds(ours.table)).toEqual([1, 2])
  const catalog = await open(theirs, { create: false, warehouse: args.folder })
  await (await catalog.loadTable('py.t')).append([{ id: 4 }])
  await (await catalog.createTable('js.t', { schema })).append([{ id: 5 }])
  const code = `${connect}
    return [ids(connect(args["theirs"]).load_table(name).scan()) for name in ["py.t", "js.t"]]`
  expect(await pyiceberg(args.folder, code, args)).toEqual([[3, 4], [5]])
})

describe('moving a catalog from SQLite', () => {
  async function withFile() {
    const [url, folder] = [await postgres.newDatabase(), tempFolder()]
    const catalog = await open(folder)
    const table = await catalog.createTable('db.t', { schema })
    await table.append([{ id: 0 }])
    return { url, folder, catalog, table }
  }
  const idsAt = async (url, name = 'db.t') => readIds(await (await open(url)).loadTable(name))

  test('takes everything, up to the last commit of a writer that is running, and closes the file', async () => {
    const { url, folder, catalog, table } = await withFile()
    await catalog.createNamespace('empty', { properties: { note: 'x'.repeat(2000) } })
    await (await catalog.createTable('db.d', { schema, format: 'delta' })).append([{ id: 9 }])
    const file = new (sqliteDriver())(join(folder, 'catalog.db'))
    file.exec("INSERT INTO iceberg_tables VALUES ('other', 'db', 'v', '/v.json', NULL, 'VIEW')").close()
    let count = 1
    const writer = failureOf(
      (async () => {
        for (; ; count++) await table.append([{ id: count }]).then(() => setTimeout(20))
      })(),
    )
    const { stdout } = await cli('--catalog', folder, 'move-catalog', url)
    const shown = changed(url, { username: '', password: '' })
    expect(stdout).toContain(`Moved 3 tables to ${shown}.`)
    for (const call of [
      writer,
      failureOf(open(folder)),
      failureOf(table.vacuum()),
      failureOf(rebuildCatalog(folder)),
    ])
      expect(await call).toMatchObject({ code: 'WAREHOUSE_MOVED', message: expect.stringContaining(shown) })

    const moved = await open(url)
    expect([await idsAt(url), await idsAt(url, 'db.d')]).toEqual([range(0, count), [9]])
    expect(await moved.namespaceProperties('empty')).toEqual({ note: 'x'.repeat(2000) })
    expect(
      await queryPostgres(url, "SELECT catalog_name FROM iceberg_tables WHERE iceberg_type = 'VIEW'"),
    ).toEqual([{ catalog_name: 'other' }])
    await moved.createTable('db.fresh', { schema })
    expect(allFiles(folder)).toContainEqual(expect.stringContaining('/db/fresh-'))

    await (await moved.loadTable('db.t')).append([{ id: count }])
    expect(await moveCatalog(folder, url)).toEqual({ tables: ['db.d', 'db.t', 'db.v'] })
    expect(await idsAt(url)).toEqual(range(0, count + 1))
    for (const other of [await postgres.newDatabase(), (await withTable()).url])
      await expect(moveCatalog(folder, other)).rejects.toMatchObject({ code: 'WAREHOUSE_MOVED' })
    await expect(open(folder)).rejects.toMatchObject({ code: 'WAREHOUSE_MOVED' })
  })

  test('takes along the bucket that a file was begun with, which no later option replaces', async () => {
    const [url, folder, bucket] = [await postgres.newDatabase(), tempFolder(), await minio.newBucket()]
    const folderOfNew = async (location, name, warehouse) => {
      const catalog = await open(location, { warehouse, properties: minio.properties })
      return (await (await catalog.createTable(name, { schema })).describe()).location.replace(/\/db\/.*/, '')
    }
    await expect(folderOfNew(folder, 'db.a', 's3://misspelt')).rejects.toThrow(/no bucket/)
    expect(await folderOfNew(folder, 'db.a', bucket)).toBe(bucket)
    expect(await folderOfNew(folder, 'db.b', `${bucket}/other`)).toBe(`${bucket}/other`)
    expect(await folderOfNew(folder, 'db.c')).toBe(bucket)
    await moveCatalog(folder, url)
    expect(await folderOfNew(url, 'db.d')).toBe(bucket)
  })

  test('refuses a name that is taken, a differing property and a copy, and changes nothing', async () => {
    const [{ folder, catalog, table }, there] = [await withFile(), await withTable()]
    await expect(moveCatalog(folder, there.url)).rejects.toMatchObject({ code: 'TABLE_EXISTS' })
    await there.catalog.renameTable('db.t', 'db.u')
    await catalog.createNamespace('x', { properties: { owner: 'a' } })
    await there.catalog.createNamespace('x', { properties: { owner: 'b' } })
    await expect(moveCatalog(folder, there.url)).rejects.toMatchObject({ code: 'NAMESPACE_EXISTS' })
    const copy = tempFolder()
    cpSync(folder, copy, { recursive: true })
    await expect(moveCatalog(copy, there.url)).rejects.toMatchObject({ code: 'WAREHOUSE_MOVED' })
    await table.append([{ id: 1 }])
    expect([await readIds(table), await there.catalog.listTables()]).toEqual([[0, 1], ['db.u']])
  })

  test('opens the file again if its COMMIT is lost, and is done if only the answer is', async () => {
    const { url, folder, table } = await withFile()
    const proxy = await startProxy(url)
    proxy.breakAt('COMMIT\0', 'request', 'UPDATE firnlake_arrivals')
    await expect(moveCatalog(folder, proxy.url)).rejects.toMatchObject({ code: 'CATALOG_FAILED' })
    await table.append([{ id: 1 }])
    proxy.breakAt('COMMIT\0', 'answer', 'UPDATE firnlake_arrivals')
    await moveCatalog(folder, proxy.url)
    expect([proxy.faults, await idsAt(url)]).toEqual([2, [0, 1]])
  })

  test('is finished by running it again after its process was killed midway', async () => {
    const { url, folder, table } = await withFile()
    const proxy = await startProxy(url)
    const moving = cli('--catalog', folder, 'move-catalog', proxy.url)
    proxy.breakAt('COMMIT\0', 'request', 'UPDATE firnlake_arrivals', () => moving.child.kill('SIGKILL'))
    await expect(moving).rejects.toMatchObject({ signal: 'SIGKILL' })
    await expect(table.append([{ id: 1 }])).rejects.toThrow(/run it again/)
    await moveCatalog(folder, url)
    expect(await idsAt(url)).toEqual([0])
  })
})

test('backup, relocate and rebuild refuse what is not local', async () => {
  const [url, folder, bucket] = [await postgres.newDatabase(), tempFolder(), await minio.newBucket()]
  const { password, host } = new URL(url)
  for (const location of [url, `http://user:${password}@${host}`, bucket]) {
    for (const call of [
      backupWarehouse(location, folder),
      relocateWarehouse(location),
      rebuildCatalog(location),
    ].map(failureOf)) {
      expect(await call).toMatchObject({
        code: 'UNSUPPORTED_FEATURE',
        message: expect.stringContaining('SQLite'),
      })
      expect(inspect(await call)).not.toContain(password)
    }
  }
  const catalog = await openCatalog(folder, { warehouse: bucket, properties: minio.properties })
  await catalog.createTable('db.t', { schema })
  await catalog.close()
  await expect(backupWarehouse(folder, tempFolder())).rejects.toThrow(/db.t is in an object store/)
  await expect(backupWarehouse(folder, bucket)).rejects.toThrow(/local folder/)
  await expect(relocateWarehouse(folder, { relocate: { [bucket]: folder } })).rejects.toThrow(/Only local/)
  const copy = tempFolder()
  cpSync(folder, copy, { recursive: true })
  await expect(relocateWarehouse(copy)).rejects.toMatchObject({ code: 'LOCATION_SHARED' })
})
