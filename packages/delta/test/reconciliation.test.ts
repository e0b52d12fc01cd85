// The expected values are from https://github.com/delta-io/delta/blob/master/PROTOCOL.md#action-reconciliation

import { mkdirSync, writeFileSync } from 'node:fs'
import { systemRuntime } from '@firnlake/model/runtime'
import { LocalStorage } from '@firnlake/model/storage/local-storage'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { describe, expect, test } from 'vitest'
import { replay } from '../src/log/replay.js'
import { DeltaState } from '../src/log/state.js'
import { actionsOf, collectAction } from '../src/protocol/actions.js'
import { listLog, logPath, versionPath } from '../src/protocol/log-files.js'

const protocol = (minWriterVersion) => ({ protocol: { minReaderVersion: 1, minWriterVersion } })
const metaData = (name) => ({ metaData: { id: 'table', name } })
const add = (path, more = {}) => ({ add: { path, size: 1, ...more } })
const remove = (path, more = {}) => ({ remove: { path, ...more } })
const txn = (appId, version) => ({ txn: { appId, version } })
const domain = (name, configuration, removed = false) => ({
  domainMetadata: { domain: name, configuration, removed },
})
const vector = (pathOrInlineDv, offset) => ({
  deletionVector: { storageType: 'u', pathOrInlineDv, offset, sizeInBytes: 40, cardinality: 6 },
})
const CREATE = [protocol(2), metaData('first')]

function parsed(lines) {
  const actions = actionsOf()
  for (const line of lines) collectAction(line, actions)
  return actions
}

/** The state of a new table after some commits, each a list of actions as the log spells them. */
const after = (...commits) =>
  commits.reduce((state, lines) => state.apply(parsed(lines)), DeltaState.first(0, parsed(CREATE)))

function filesOf(state) {
  const names = (files) =>
    Array.from(files.values(), ({ path, deletionVector: dv }) =>
      dv ? `${path} ${dv.pathOrInlineDv}@${dv.offset}` : path,
    )
  return { live: names(state.files().live), tombstones: names(state.files().tombstones) }
}

describe('the latest action wins', () => {
  test('for the protocol and the metadata, each apart from the other', () => {
    expect(after([protocol(3)], [metaData('second')], [protocol(4)], [])).toMatchObject({
      version: 4,
      protocol: { minWriterVersion: 4 },
      metadata: { name: 'second' },
    })
  })

  test('for each application, even if its version went down', () => {
    const state = after([txn('a', 7), txn('b', 364475)], [txn('a', 3)])
    expect(['a', 'b', 'c'].map((appId) => state.txnVersion(appId))).toEqual([3n, 364475n, undefined])
  })

  test('for each domain, and a removed domain is not returned', () => {
    const state = after([domain('a', '1'), domain('b', '1')], [domain('a', '2'), domain('b', '1', true)])
    expect([...state.domains.values()]).toEqual([{ domain: 'a', configuration: '2', removed: false }])
  })

  test('for the statistics of a file that is added again', () => {
    const state = after([add('a', { stats: 'old' })], [add('a', { stats: 'new' })])
    expect([...state.files().live.values()]).toMatchObject([{ path: 'a', stats: 'new' }])
  })
})

test.each([
  ['a removed file leaves a tombstone', [[add('a'), add('b')], [remove('a')]], ['b'], ['a']],
  ['a file that is added again loses its tombstone', [[add('a')], [remove('a')], [add('a')]], ['a'], []],
  ['a path is compared after decoding', [[add('a%20b%3Dc')], [remove('a%20b=c')]], [], ['a%20b=c']],
  [
    'a new vector makes another logical file',
    [[add('a')], [remove('a'), add('a', vector('x', 1))]],
    ['a x@1'],
    ['a'],
  ],
  [
    'the order within a commit has no meaning',
    [[add('a')], [add('a', vector('x', 1)), remove('a')]],
    ['a x@1'],
    ['a'],
  ],
  [
    'a remove without the vector is for another file',
    [[add('a', vector('x', 1))], [remove('a')]],
    ['a x@1'],
    ['a'],
  ],
  [
    'vectors in one file differ by their offsets',
    [[add('a', vector('x', 1))], [remove('a', vector('x', 50))]],
    ['a x@1'],
    ['a x@50'],
  ],
])('%s', (_rule, commits, live, tombstones) => {
  expect(filesOf(after(...commits))).toEqual({ live, tombstones })
})

test('a snapshot is not changed by the commits after it, however many', () => {
  const first = after([add('a')])
  let last = first.apply(parsed([remove('a')]))
  for (let index = 0; index < 1100; index++) last = last.apply(parsed([add(`f${index}`)]))
  expect([last.files().live.size, filesOf(last).tombstones]).toEqual([1100, ['a']])
  expect(filesOf(first)).toEqual({ live: ['a'], tombstones: [] })
})

describe('replay', () => {
  /** A log of these commits by version, and of version 2 checkpoints in JSON. Gives a function that replays it. */
  function logOf(commits, checkpoints = {}) {
    const place = { name: 't', location: tempFolder(), storage: new LocalStorage(), runtime: systemRuntime }
    mkdirSync(logPath(place))
    const write = (files, ending) => {
      for (const [version, lines] of Object.entries(files))
        writeFileSync(
          versionPath(place, Number(version), ending),
          lines.map((line) => JSON.stringify(line)).join('\n'),
        )
    }
    write(commits, '.json')
    write(checkpoints, '.checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json')
    return async (version) => {
      const read = []
      const state = await replay(place, await listLog(place), version, (commit) => read.push(commit.version))
      return { read, live: filesOf(state).live }
    }
  }
  const checkpoint = (version, ...paths) => [
    { checkpointMetadata: { version } },
    ...CREATE,
    ...paths.map((path) => add(path)),
  ]

  test('starts from the newest checkpoint that is not after the version', async () => {
    const at = logOf(
      { 0: CREATE, 1: [add('a')], 2: [add('b')], 3: [remove('a')], 4: [add('c')] },
      { 1: checkpoint(1, 'a'), 3: checkpoint(3, 'b') },
    )
    expect(await Promise.all([0, 2, 3, 4].map(at))).toEqual([
      { read: [0], live: [] },
      { read: [2], live: ['a', 'b'] },
      { read: [], live: ['b'] },
      { read: [4], live: ['b', 'c'] },
    ])
  })

  test('tells a version that was cleaned up from one behind a gap', async () => {
    const at = logOf({ 3: [add('a')], 5: [add('b')] }, { 3: checkpoint(3, 'a') })
    await expect(at(2)).rejects.toMatchObject({ code: 'SNAPSHOT_EXPIRED' })
    await expect(at(5)).rejects.toMatchObject({ code: 'LOG_GAP', details: { version: 4 } })
  })

  test.each([
    ['protocol', metaData('first')],
    ['metaData', protocol(2)],
  ])('refuses a table that has no %s action', async (kind, only) => {
    await expect(logOf({ 0: [only] })(0)).rejects.toMatchObject({
      code: 'CORRUPT_LOG',
      message: expect.stringContaining(`no ${kind} action`),
    })
  })
})
