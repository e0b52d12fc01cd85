// The names are from https://github.com/delta-io/delta/blob/master/PROTOCOL.md#file-types

import { expect, test } from 'vitest'
import {
  commitVersion,
  listLog,
  oldestVersion,
  versionInName,
  versionPath,
} from '../src/protocol/log-files.js'

const LOG = '/mytable/_delta_log'
const listing = (...names) => listLog({ location: '/mytable', storage: { list: async () => names } })
const PARTS = [
  '00000000000000000010.checkpoint.0000000001.0000000003.parquet',
  '00000000000000000010.checkpoint.0000000002.0000000003.parquet',
  '00000000000000000010.checkpoint.0000000003.0000000003.parquet',
]

test('a commit is named by its version, padded to 20 digits', () => {
  expect([0, 42].map((version) => versionPath({ location: '/mytable' }, version))).toEqual([
    `${LOG}/00000000000000000000.json`,
    `${LOG}/00000000000000000042.json`,
  ])
})

test.each([
  ['00000000000000000042.json', 42, 42],
  ['00000000000000000042.checkpoint.parquet', 42, undefined],
  ['00000000000000000010.checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json', 10, undefined],
  ['00000000000000000004.00000000000000000006.compacted.json', 4, undefined],
  ['00000000000000000001.crc', 1, undefined],
  ['_last_checkpoint', undefined, undefined],
  ['42.json', undefined, undefined],
])('%s belongs to version %s, and is the commit of %s', (name, version, commit) => {
  expect([versionInName(name), commitVersion(name)]).toEqual([version, commit])
})

test.each([
  ['classic', ['00000000000000000010.checkpoint.parquet']],
  ['UUID-named JSON', ['00000000000000000010.checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json']],
  ['UUID-named Parquet', ['00000000000000000010.checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.parquet']],
  ['multi-part', PARTS],
])('a %s checkpoint is found', async (_kind, names) => {
  expect(await listing(...names.toReversed())).toMatchObject({
    commits: [],
    checkpoints: [{ version: 10, files: names.map((name) => `${LOG}/${name}`) }],
    latest: 10,
  })
})

test('a multi-part checkpoint that lacks a part is ignored, and borrows none from another', async () => {
  const ofTwo = '00000000000000000010.checkpoint.0000000002.0000000002.parquet'
  expect(await listing(PARTS[0], PARTS[2], ofTwo)).toMatchObject({ checkpoints: [], latest: -1 })
})

test('two checkpoints of one version are kept apart', async () => {
  const { checkpoints } = await listing(...PARTS, '00000000000000000010.checkpoint.parquet')
  expect(checkpoints.map(({ files }) => files.length).sort()).toEqual([1, 3])
})

test('a log that was cleaned up starts at its checkpoint', async () => {
  const cleaned = await listing(
    '_last_checkpoint',
    '00000000000000000045.json',
    '00000000000000000044.json',
    '00000000000000000043.json',
    '00000000000000000042.checkpoint.parquet',
    '00000000000000000042.json',
  )
  expect([cleaned.commits, oldestVersion(cleaned), cleaned.latest]).toEqual([[42, 43, 44, 45], 42, 45])
})
