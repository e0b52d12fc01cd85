import { acked } from '@firnlake/testkit/fixtures/consumers'
import { FORMATS, positionOf } from '@firnlake/testkit/fixtures/formats'
import { row } from '@firnlake/testkit/fixtures/rivals'
import { keptTable } from '@firnlake/testkit/fixtures/upkeep'
import { SWEEP, sampled } from '@firnlake/testkit/sweep'
import { expect, test } from 'vitest'
import { firnlake, firnlakeWith, json, output } from './support/command-line.js'

sampled(test, ['iceberg']).each(FORMATS)(
  'consumers and txn applications on %s',
  async (format, properties) => {
    const { table, folder } = await keptTable({ properties })
    const first = positionOf(await table.append([row(1)], { txn: { appId: 'app', version: 3 } }))
    const second = positionOf(await table.append([row(2)]))
    await acked(table, 'c')
    expect(await json(folder, 'consumer', 'reset', 'db.t', 'c', '--from', String(first))).toEqual({
      table: 'db.t',
      name: 'c',
      committed: true,
      former: format === 'delta' ? second : String(second),
    })
    expect(await json(folder, 'consumers', 'db.t')).toMatchObject([
      {
        name: 'c',
        position: format === 'delta' ? first : String(first),
        unread_commits: 1,
        is_expired: false,
      },
    ])
    expect(await output(folder, 'consumer', 'drop', 'db.t', 'c')).toBe(
      `Dropped the consumer c of db.t. It stood at ${first}.\n`,
    )
    expect(await firnlake(folder, 'consumer', 'drop', 'db.t', 'c')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('no consumer "c"'),
    })

    await output(folder, 'txn', 'reset', 'db.t', 'app', '9007199254740993')
    expect(await json(folder, 'txns', 'db.t')).toEqual([{ app_id: 'app', version: '9007199254740993' }])
    expect((await firnlake(folder, 'txn', 'reset', 'db.t', 'app', '1.5')).status).toBe(2)
    expect(await json(folder, 'txn', 'drop', 'db.t', 'app')).toEqual({
      table: 'db.t',
      app_id: 'app',
      committed: true,
    })
    expect(await output(folder, 'txn', 'drop', 'db.t', 'app')).toBe('db.t has no application app.\n')
  },
)

test('changes --consumer acknowledges only what it has printed', SWEEP, async () => {
  const { table, folder } = await keptTable()
  await acked(table, 'c')
  await table.append([row(1)])
  await table.append([row(2)])
  const onOutput = (text) =>
    text.includes('"id":2') ? Object.assign(new Error('closed'), { code: 'EPIPE' }) : undefined
  await firnlakeWith({ onOutput }, folder, 'changes', 'db.t', '--consumer', 'c', '--format', 'jsonl')
  expect(await acked(table, 'c')).toEqual([['+2']])
})
