// What the samples of each page take for granted: files, tables and servers.
import { once } from 'node:events'
import { cpSync, readdirSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { startMinio } from '@firnlake/testkit/servers/minio'
import { startPostgres } from '@firnlake/testkit/servers/postgres'
import { exportTable, openCatalog } from 'firnlake'
import { onTestFinished } from 'vitest'
import { inThePast } from './docs.js'

const ORDERS = 'id,state\n1,open\n2,paid\n'

/** Makes tables of a few rows in `folder/warehouse`, and resolves to the first snapshot of `db.events`. */
async function oldTables(folder, more = () => {}) {
  const catalog = await openCatalog(join(folder, 'warehouse'))
  const create = (name, schema, data) => inThePast(() => catalog.createTable(name, { schema, data }))
  const events = await create('db.events', { id: 'int', user_id: 'int', day: 'date' }, [
    { id: 1, user_id: 7, day: '2024-03-10' },
  ])
  const [{ snapshotId }] = await events.history()
  await events.append([{ id: 2, user_id: 8, day: '2024-03-10' }])
  await more(create, events)
  await catalog.close()
  return snapshotId
}

async function postgres() {
  const server = await startPostgres()
  onTestFinished(server.stop)
  return server
}

async function minio(bucket) {
  const { endpoint, properties, client, stop } = await startMinio()
  onTestFinished(stop)
  await client.createBucket({ Bucket: bucket })
  return { endpoint, key: properties['s3.access-key-id'], secret: properties['s3.secret-access-key'] }
}

/** An empty hosted catalog, which gives a token for a credential, and answers only to that token. */
async function hostedCatalog() {
  const server = createServer(({ url, headers }, response) => {
    const isLogin = url.endsWith('/oauth/tokens')
    const body = {
      access_token: 'granted',
      token_type: 'bearer',
      defaults: {},
      overrides: {},
      namespaces: [],
    }
    response.writeHead(isLogin || headers.authorization === 'Bearer granted' ? 200 : 401)
    response.end(JSON.stringify(body))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close())
  return `http://127.0.0.1:${server.address().port}`
}

/**
 * For a page, or for its `js` alone, a function that fills a folder. It may give `files` to write there,
 * `env` for the samples, and `standIns`: what takes the place of each made-up address or id.
 */
const WORLDS = {
  'docs/ui.md': async (folder) => void (await oldTables(folder)),
  'README.md': async (folder) => {
    await oldTables(folder, (create) => create('db.orders', { id: 'long', state: 'string' }, [{ id: 0 }]))
    const [database, store] = await Promise.all([postgres(), minio('bucket')])
    return {
      files: { 'orders.csv': ORDERS },
      env: {
        AWS_ENDPOINT_URL_S3: store.endpoint,
        AWS_ACCESS_KEY_ID: store.key,
        AWS_SECRET_ACCESS_KEY: store.secret,
        AWS_REGION: 'us-east-1',
      },
      standIns: { 'postgres://db.example.com/lake': await database.newDatabase() },
    }
  },
  'docs/cli.md': async (folder) => {
    await oldTables(folder, async (create) => {
      const schema = { date: 'timestamp', origin: 'string', delay: 'long' }
      const flights = await create('db.flights', schema, [{ date: '2001-01-01', origin: 'OSL', delay: 5 }])
      await flights.addPartitionField('month(date)')
      await exportTable(flights, join(folder, 'flights.parquet'))
    })
    return { files: { 'nightly.sql': 'OPTIMIZE events' }, env: { id: '7' } }
  },
  'docs/import-export.md': () => ({
    files: {
      'orders.csv': ORDERS,
      'orders.tsv': ORDERS.replaceAll(',', '\t'),
      'changes.jsonl.gz': gzipSync('{"id":1,"state":"paid"}\n'),
    },
  }),
  'docs/object-storage.md js': async () => {
    const { endpoint, key, secret } = await minio('lake')
    return { env: { S3_ENDPOINT: endpoint, S3_KEY: key, S3_SECRET: secret } }
  },
  'docs/other-engines.md': async (folder) => {
    await oldTables(folder)
    return { standIns: { '/data/warehouse': join(folder, 'warehouse') } }
  },
  'docs/other-engines.md js': async (folder) => {
    let recorded = ''
    await oldTables(folder, async (_, events) => {
      recorded = (await events.describe()).location
    })
    const namespace = join(folder, 'warehouse/db')
    cpSync(join(namespace, readdirSync(namespace)[0]), join(folder, 'events'), { recursive: true })
    return { standIns: { 's3://bucket/events': recorded } }
  },
  'docs/postgresql.md': async (folder) => {
    await oldTables(folder)
    return { standIns: { 'postgres://lake@db.example.com/lake': await (await postgres()).newDatabase() } }
  },
  'docs/postgresql.md js': async () => ({ env: { DATABASE_URL: await (await postgres()).newDatabase() } }),
  'docs/rest-catalogs.md': async () => ({
    standIns: { 'https://polaris.example.com': await hostedCatalog() },
  }),
  'docs/rest-server.md': (folder) => oldTables(folder).then(() => ({})),
  'docs/sql.md': async (folder) => ({ standIns: { 1234567890: String(await oldTables(folder)) } }),
}

/** Fills a folder for some samples. Resolves to their `env`, and to `localise`, which puts in the stand-ins. */
export async function buildWorld(name, folder) {
  const { files = {}, env = {}, standIns = {} } = (await WORLDS[name]?.(folder)) ?? {}
  for (const [file, content] of Object.entries(files)) writeFileSync(join(folder, file), content)
  function localise(code) {
    const local = Object.entries(standIns).reduce((text, [made, real]) => text.replaceAll(made, real), code)
    const [elsewhere] =
      /\b(https?|postgres):\/\/(?!([^\s/]*@)?127\.0\.0\.1\b)\S*/.exec(local.replace(/ \/\/ .*/g, '')) ?? []
    if (elsewhere) throw new Error(`Samples run only against this machine. Give ${elsewhere} a stand-in.`)
    return local
  }
  return { env, localise }
}
