import { memoryHistory } from '@firnlake/format'
import { NO_CHANGE } from '@firnlake/format/update/operation'
import { describe, expect, test } from 'vitest'
import { rollbackToSnapshot, rollbackToTimestamp, setCurrentSnapshot } from '../src/index.js'

const [A, B, C, D, UNKNOWN] = [1n, 2n, 3n, 4n, 9n]
// D branches off A, and is older than C.
const SNAPSHOTS = [
  [A, undefined, 100],
  [B, A, 200],
  [D, A, 250],
  [C, B, 300],
]

/** Snapshots are `[id, parent, time]`. */
function tableAt(current, snapshots = SNAPSHOTS, retention = {}) {
  return {
    name: 'db.t',
    metadata: { currentSnapshotId: current, properties: {} },
    history: memoryHistory({
      snapshots: snapshots.map(([snapshotId, parentId, timestampMs]) => ({
        snapshotId,
        parentId,
        timestampMs,
      })),
      log: [],
      refs: new Map(current ? [['main', { type: 'branch', snapshotId: current, ...retention }]] : []),
    }),
  }
}

// The attempt has nowhere to write, so an operation that made a file would fail.
const plan = (operation, table) => operation.plan(table, { timestampMs: 1000 })
const target = (operation, table) =>
  plan(operation, table).then(
    ({ updates }) => updates[0]?.ref.snapshotId ?? 'no change',
    (error) => error.code ?? error,
  )

describe.each([
  ['rollbackToSnapshot', rollbackToSnapshot(A), rollbackToSnapshot(C)],
  ['rollbackToTimestamp', rollbackToTimestamp(150), rollbackToTimestamp(301)],
  ['setCurrentSnapshot', setCurrentSnapshot(A), setCurrentSnapshot(C)],
])('%s', (_, toFirst, toCurrent) => {
  test('only moves main, keeps its retention, and requires that nobody moved it first', async () => {
    expect(await plan(toFirst, tableAt(C, SNAPSHOTS, { minSnapshotsToKeep: 5 }))).toEqual({
      updates: [
        {
          action: 'set-snapshot-ref',
          name: 'main',
          ref: { type: 'branch', snapshotId: A, minSnapshotsToKeep: 5 },
        },
      ],
      requirements: [{ type: 'assert-ref-snapshot-id', ref: 'main', snapshotId: C }],
    })
  })

  test('changes nothing if its target is current', async () => {
    expect(await plan(toCurrent, tableAt(C))).toEqual(NO_CHANGE)
  })
})

describe('by id', () => {
  test.each([
    ['a sibling', D, C, 'NOT_AN_ANCESTOR', D],
    ['a descendant', C, A, 'NOT_AN_ANCESTOR', C],
    ['any snapshot while none is current', A, undefined, 'NOT_AN_ANCESTOR', A],
    ['an unknown snapshot', UNKNOWN, C, 'SNAPSHOT_NOT_FOUND', 'SNAPSHOT_NOT_FOUND'],
  ])('%s is no target for a rollback', async (_, id, current, byRollback, bySetting) => {
    expect(await target(rollbackToSnapshot(id), tableAt(current))).toBe(byRollback)
    expect(await target(setCurrentSnapshot(id), tableAt(current))).toBe(bySetting)
  })

  test('ancestry ends at an expired snapshot', async () => {
    const table = tableAt(
      C,
      SNAPSHOTS.filter(([id]) => id !== B),
    )
    expect(await target(rollbackToSnapshot(A), table)).toBe('NOT_AN_ANCESTOR')
  })

  test('a cycle of parents does not hang the search', async () => {
    const table = tableAt(C, [
      [A, undefined, 100],
      [B, C, 200],
      [C, B, 300],
    ])
    expect(await target(rollbackToSnapshot(A), table)).toBe('NOT_AN_ANCESTOR')
  })

  test('ancestry is checked again on a retry', async () => {
    const operation = rollbackToSnapshot(B)
    expect(await target(operation, tableAt(C))).toBe(B)
    expect(await target(operation, tableAt(D))).toBe('NOT_AN_ANCESTOR')
  })
})

describe('by time', () => {
  test.each([
    [100, 'TIME_BEFORE_FIRST_SNAPSHOT'],
    [100.5, A],
    [200, A],
    [201, B],
    [260, B],
    [300, B],
  ])('%d finds the newest ancestor strictly before it', async (time, expected) => {
    expect(await target(rollbackToTimestamp(time), tableAt(C))).toBe(expected)
  })

  test('ties favour the descendant', async () => {
    const table = tableAt(C, [
      [A, undefined, 100],
      [B, A, 100],
      [C, B, 300],
    ])
    expect(await target(rollbackToTimestamp(200), table)).toBe(B)
  })

  test('with skewed clocks, the greatest time wins over the nearest ancestor', async () => {
    const table = tableAt(C, [
      [A, undefined, 100],
      [B, A, 90],
      [C, B, 300],
    ])
    expect(await target(rollbackToTimestamp(200), table)).toBe(A)
  })

  test('an empty table has nothing to go back to', async () => {
    expect(await target(rollbackToTimestamp(200), tableAt(undefined, []))).toBe('TIME_BEFORE_FIRST_SNAPSHOT')
  })

  test('the target is chosen once, and its ancestry checked again on a retry', async () => {
    const operation = rollbackToTimestamp(280)
    expect(await target(operation, tableAt(C))).toBe(B)
    expect(await target(operation, tableAt(5n, [...SNAPSHOTS, [5n, C, 270]]))).toBe(B)
    expect(await target(operation, tableAt(D))).toBe('NOT_AN_ANCESTOR')
  })
})
