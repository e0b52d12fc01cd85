// This file starts a Spark of its own, as a reader of docs/spark.md would.
import { execFile } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { promisify } from 'node:util'
import { peerHome } from '@firnlake/testkit/servers/places'
import { openCatalog } from 'firnlake'
import { expect, onTestFinished, test } from 'vitest'
import { inThePast, samplesOf, textOf } from '../test/support/docs.js'
import { readIds, sharedWarehouse } from '../test/support/warehouse.js'
import { runServeCommand } from './support/serve-command.js'

const [command, settings, script] = ['sh', 'properties', 'sql'].map((kind) =>
  samplesOf('docs/spark.md', kind).join(''),
)
const [packages] = /(?<=^spark\.jars\.packages=).*/m.exec(settings)

const { folder } = sharedWarehouse()
const warehouse = join(folder, 'warehouse')
await (await openCatalog(warehouse)).close()
const url = await runServeCommand(command.trim().split(' ').slice(1), {
  cwd: folder,
  env: { ...process.env, FIRNLAKE_SERVE_TOKEN: 'a-long-random-text' },
})

test('the page names the connectors that are tested', () => {
  const declared = textOf('packages/cross-engine/spark/pom.xml').replace(/(\s*<[^>]+>\s*)+/g, ':')
  for (const each of packages.split(',')) expect(declared).toContain(`:${each}:`)
})

test("the page's settings and statements work in spark-sql", async () => {
  const catalog = await openCatalog(warehouse)
  onTestFinished(() => catalog.close())
  const schema = { country: 'string', amount: 'int' }
  const orders = await inThePast(() =>
    catalog.createTable('shop.orders', { schema, data: [{ country: 'NO', amount: 5 }] }),
  )
  await orders.append([{ country: 'SE', amount: 7 }])
  const returns = await catalog.createTable('shop.returns', {
    format: 'delta',
    location: join(warehouse, 'returns'),
    schema: { id: 'int' },
    data: [{ id: 1 }, { id: 2 }],
  })

  // The installed jars stand in for those that Spark would download.
  const home = peerHome('spark')
  writeFileSync(
    join(folder, 'lake.conf'),
    settings.replace(packages, '').replace('http://127.0.0.1:8181', url),
  )
  const local = [
    ...['--driver-class-path', join(home, 'jars/*'), '--conf', 'spark.ui.enabled=false'],
    // These only make a short run on a few rows quicker.
    ...[
      '--driver-java-options',
      '-XX:TieredStopAtLevel=1',
      '--conf',
      'spark.databricks.delta.snapshotPartitions=1',
    ],
  ]
  const { stdout } = await promisify(execFile)(
    'spark-sql',
    ['--properties-file', 'lake.conf', ...local, '-e', script.replace('/data/warehouse', warehouse)],
    {
      cwd: folder,
      env: {
        ...process.env,
        SPARK_LOCAL_IP: '127.0.0.1',
        PATH: join(home, 'bin') + delimiter + process.env.PATH,
      },
    },
  )

  const lines = stdout.split('\n')
  expect([...lines.slice(0, 2).sort(), lines[2]]).toEqual(['NO\t5', 'SE\t7', '1'])
  expect((await catalog.sql('SELECT * FROM shop.totals ORDER BY country')).toArray()).toEqual([
    { country: 'NO', total: 5n },
    { country: 'SE', total: 0n },
  ])
  expect(await readIds(returns)).toEqual([2])
})
