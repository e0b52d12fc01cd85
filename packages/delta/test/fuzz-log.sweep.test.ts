import { readFileSync, writeFileSync } from 'node:fs'
import { stringifyJson } from '@firnlake/model/json'
import { fuzz, mutateBytes, mutateTree } from '@firnlake/testkit/faults/fuzz'
import { deltaTable } from '@firnlake/testkit/fixtures/delta-log'

const codes = [
  'CORRUPT_LOG',
  'CORRUPT_DATA_FILE',
  'FILE_NOT_FOUND',
  'STORAGE_FAILED',
  'UNSUPPORTED_FEATURE',
  'INVALID_SCHEMA',
  'UNKNOWN_COLUMN',
  'INVALID_FILTER',
]

async function livedTable(checkpointInterval) {
  const made = await deltaTable(
    {
      schema: { id: 'long', p: 'date', d: 'decimal(20,2)', geo: { struct: { tags: { list: 'string' } } } },
      partitionBy: ['p'],
      properties: {
        'delta.columnMapping.mode': 'name',
        'delta.enableDeletionVectors': 'true',
        'delta.checkpointInterval': checkpointInterval,
      },
    },
    [1, 2, 3].map((id) => ({ id, p: '2024-01-01', d: '1.50', geo: { tags: ['a'] } })),
  )
  await made.table.delete('id = 2', { txn: { appId: 'job', version: 1 } })
  return made
}

async function readAll(table) {
  await table.scan({ where: 'id > 0' }).toArray()
  await table.inspect.files()
  await table.history()
}

fuzz('a log with changed actions reads, or raises one of our errors', { cases: 400, codes }, async () => {
  const { log, reopen } = await livedTable('100')
  const originals = [0, 1, 2].map((version) => log.read(version))
  // JSON inside text is opened up, so that its members get changed too.
  const NESTED = ['schemaString', 'stats']
  const opened = originals.map((actions) =>
    JSON.parse(JSON.stringify(actions), (key, value) => (NESTED.includes(key) ? JSON.parse(value) : value)),
  )
  const closed = (value) =>
    typeof value !== 'object' || value === null || Array.isArray(value)
      ? value
      : Object.fromEntries(
          Object.entries(value).map(([key, member]) => [
            key,
            NESTED.includes(key) ? stringifyJson(member ?? null) : closed(member),
          ]),
        )
  return async (random) => {
    const version = random.below(3)
    const actions = [mutateTree(random, opened[version])].flat()
    writeFileSync(
      log.path(version),
      actions.map((action) => stringifyJson(closed(action) ?? null)).join('\n'),
    )
    await readAll(await reopen()).finally(() => log.write(version, originals[version]))
  }
})

fuzz(
  'a checkpoint with changed bytes reads, or raises one of our errors',
  { cases: 100, codes },
  async () => {
    const { log, reopen } = await livedTable('2')
    const file = log.path(2, '.checkpoint.parquet')
    const bytes = readFileSync(file)
    writeFileSync(log.path(0), '')
    return async (random) => {
      writeFileSync(file, mutateBytes(random, bytes, { resize: false }))
      await (await reopen()).scan().toArray()
    }
  },
)
