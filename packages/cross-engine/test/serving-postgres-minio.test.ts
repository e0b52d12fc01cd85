import { ListObjectsV2Command } from '@aws-sdk/client-s3'
import { startMinio } from '@firnlake/testkit/servers/minio'
import { startPostgres } from '@firnlake/testkit/servers/postgres'
import { openCatalog, serveCatalog } from 'firnlake'
import { expect, onTestFinished, test } from 'vitest'
import { readIds } from './support/warehouse.js'

test('a PostgreSQL catalog on S3 is served within its prefix, and keeps its credentials', async () => {
  const postgres = await startPostgres()
  onTestFinished(() => postgres.stop())
  const minio = await startMinio()
  onTestFinished(() => minio.stop())
  const { properties } = minio
  const bucket = await minio.newBucket()
  const direct = await openCatalog(await postgres.newDatabase(), { warehouse: `${bucket}/lake`, properties })
  onTestFinished(() => direct.close())
  const server = await serveCatalog(direct, { port: 0 })
  onTestFinished(() => server.close())
  const remote = await openCatalog(server.url, { properties })
  onTestFinished(() => remote.close())

  const schema = { id: 'int' }
  const table = await remote.createTable('db.t', { schema, data: [{ id: 1 }] })
  await Promise.all([table.append([{ id: 2 }]), (await direct.loadTable('db.t')).append([{ id: 3 }])])
  expect(await readIds(table)).toEqual([1, 2, 3])

  for (const path of ['config', 'namespaces/db/tables/t']) {
    const response = await fetch(`${server.url}/v1/${path}`, {
      headers: { 'x-iceberg-access-delegation': 'vended-credentials' },
    })
    expect(response.status).toBe(200)
    expect(await response.text()).not.toContain(properties['s3.secret-access-key'])
  }
  for (const location of [`${bucket}/lake2/t`, `${bucket}/lake/../t`, `${await minio.newBucket()}/lake/t`])
    await expect(remote.createTable('db.u', { schema, location })).rejects.toThrow('inside the warehouse')

  await remote.dropTable('db.t', { purge: true })
  expect((await minio.client.send(new ListObjectsV2Command({ Bucket: new URL(bucket).host }))).KeyCount).toBe(
    0,
  )
})
