import { execFileSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { sparkWarehouse } from './support/spark.js'

const { folder, catalog, spark } = await sparkWarehouse()

// Spark's default log store for a disk, writing a commit whose lines come from a pipe.
const STALLED_COMMIT = `
  conf = spark._jsparkSession.sessionState().newHadoopConf()
  lines = jvm.java.util.Scanner(jvm.java.io.File(args['pipe']))
  jvm.io.delta.storage.HDFSLogStore(conf).write(jvm.org.apache.hadoop.fs.Path(args['commit']), lines, False, conf)`

test('an append does not return while a draft of Spark could still be renamed over it', async () => {
  const [home, pipe] = [join(folder, 'raced'), join(folder, 'pipe')]
  await spark.sql(`CREATE TABLE delta.\`${home}\` (id int) USING delta`)
  const table = await catalog.registerTable('db.raced', home)
  const drafts = () => readdirSync(join(home, '_delta_log')).filter((name) => name.endsWith('.tmp'))

  execFileSync('mkfifo', [pipe])
  const commit = join(home, '_delta_log', `${'1'.padStart(20, '0')}.json`)
  const outcome = spark.python(STALLED_COMMIT, { pipe, commit }).then(
    () => 'landed',
    () => 'failed',
  )
  const lines = await open(pipe, 'w')
  await vi.waitUntil(() => drafts().length > 0, { timeout: 60_000 })
  expect(await table.append([{ id: 1 }])).toMatchObject({ version: 1 })
  expect(drafts()).toEqual([])
  await lines.close()
  expect(await outcome).toBe('failed')
  expect(await spark.sql(`SELECT * FROM delta.\`${home}\``)).toEqual([{ id: 1 }])
})
