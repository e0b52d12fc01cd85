import { memoryHistory } from '@firnlake/format'
import { describe, expect, test } from 'vitest'
import { resolveSnapshot } from '../src/index.js'

const [A, B, C, D] = [1n, 2n, 3n, 4n]

/** Snapshots are `[id, parent, time, overrides]`, and log entries `[id, time]`. The last entry is current. */
function tableOf(snapshots, log, { refs = {}, current = log.at(-1)?.[0] } = {}) {
  const schemas = [0, 1].map((schemaId) => ({ schemaId, fields: [] }))
  const main = current === undefined ? {} : { main: { type: 'branch', snapshotId: current } }
  return {
    name: 'db.t',
    metadata: { formatVersion: 2, schemas, currentSchemaId: 1, currentSnapshotId: current, properties: {} },
    history: memoryHistory({
      snapshots: snapshots.map(([snapshotId, parentId, timestampMs, overrides]) => ({
        snapshotId,
        parentId,
        timestampMs,
        sequenceNumber: Number(snapshotId),
        schemaId: 0,
        ...overrides,
      })),
      log: log.map(([snapshotId, timestampMs]) => ({ snapshotId, timestampMs })),
      refs: new Map(Object.entries({ ...main, ...refs })),
    }),
  }
}

/** Snapshots that were each logged when they were made. */
const logged = (...snapshots) =>
  tableOf(
    snapshots,
    snapshots.map(([id, , time]) => [id, time]),
  )

const outcome = (table, selector) =>
  resolveSnapshot(table, selector).then(
    ({ snapshot }) => snapshot?.snapshotId,
    (error) => error.code ?? error,
  )
const asOf = (table, ...times) => Promise.all(times.map((asOfMs) => outcome(table, { asOfMs })))

const EXPIRED = 'SNAPSHOT_EXPIRED'
const TOO_EARLY = 'TIME_BEFORE_FIRST_SNAPSHOT'
const [a, b, c] = [
  [A, undefined, 100],
  [B, A, 200],
  [C, B, 300],
]

describe('by id and by ref', () => {
  const refs = { v1: { type: 'tag', snapshotId: A }, side: { type: 'branch', snapshotId: C } }
  const table = tableOf(
    [a, b, c],
    [
      [A, 100],
      [B, 200],
    ],
    { refs },
  )

  test.each([
    ['nothing', {}, B, 1],
    ['main', { ref: 'main' }, B, 1],
    ['a branch', { ref: 'side' }, C, 1],
    ['a tag', { ref: 'v1' }, A, 0],
    ['an id', { snapshotId: B }, B, 0],
    ['a time', { asOfMs: 200 }, B, 0],
  ])('%s gives its snapshot, in the right schema', async (_, selector, snapshotId, schemaId) => {
    expect(await resolveSnapshot(table, selector)).toMatchObject({
      snapshot: { snapshotId },
      schema: { schemaId },
    })
  })

  test('an unknown id is named', async () => {
    await expect(resolveSnapshot(table, { snapshotId: 0n })).rejects.toMatchObject({
      code: 'SNAPSHOT_NOT_FOUND',
      details: { table: 'db.t', snapshotId: 0n },
    })
  })

  test.each(['V1', '', 'constructor'])('the unknown ref %j lists the known ones', async (ref) => {
    await expect(resolveSnapshot(table, { ref })).rejects.toMatchObject({
      code: 'REF_NOT_FOUND',
      message: expect.stringContaining('"main", "v1", "side"'),
    })
  })

  test('a snapshot that records no schema is read in the current one', async () => {
    const old = logged([A, undefined, 100, { schemaId: undefined }])
    expect((await resolveSnapshot(old, { snapshotId: A })).schema.schemaId).toBe(1)
  })

  test('an empty table has no snapshot now, and none at any time', async () => {
    const selectors = [{}, { ref: 'main' }, { asOfMs: 1e15 }]
    expect(await Promise.all(selectors.map((each) => outcome(logged(), each)))).toEqual([
      undefined,
      undefined,
      TOO_EARLY,
    ])
  })
})

describe('by time', () => {
  test('takes the last log entry at or before it', async () => {
    expect(await asOf(logged(a, b), 0, 99.5, 100, 199.5, 200, 1e15)).toEqual([
      TOO_EARLY,
      TOO_EARLY,
      A,
      A,
      B,
      B,
    ])
  })

  test('a rollback does not change the past, and a newer commit on a branch is not seen', async () => {
    const refs = { side: { type: 'branch', snapshotId: C } }
    const table = tableOf(
      [a, b, [C, B, 400]],
      [
        [A, 100],
        [B, 200],
        [A, 300],
      ],
      { refs },
    )
    expect(await asOf(table, 150, 200, 250, 300, 450)).toEqual([A, B, B, A, A])
  })

  test('follows a rollback, its undoing, and a commit on top of a second rollback', async () => {
    const table = tableOf(
      [a, b, [C, A, 600]],
      [
        [A, 100],
        [B, 200],
        [A, 300],
        [B, 400],
        [A, 500],
        [C, 600],
      ],
    )
    expect(await asOf(table, 150, 250, 350, 450, 550, 650)).toEqual([A, B, A, B, A, C])
  })

  test('of entries with the same time, the last wins', async () => {
    expect(await asOf(logged(a, b, [C, B, 200]), 199, 200, 201)).toEqual([A, C, C])
  })

  test('with skewed clocks, the greatest time wins', async () => {
    expect(await asOf(logged(a, b, [C, B, 190], [D, C, 300]), 150, 195, 250, 300)).toEqual([A, C, B, D])
  })

  test('snapshots that shared a swap, or were fast-forwarded over, were never current', async () => {
    const table = tableOf(
      [a, b, c, [D, C, 300]],
      [
        [A, 100],
        [D, 400],
      ],
    )
    expect(await asOf(table, 250, 399, 400)).toEqual([A, A, D])
  })

  test('a table that was replaced keeps its past', async () => {
    expect(await asOf(logged(a, [B, undefined, 200]), 150, 200)).toEqual([A, B])
  })

  test('a cycle of parents does not hang the search', async () => {
    const table = tableOf(
      [a, [B, C, 200], [C, B, 200]],
      [
        [A, 100],
        [C, 200],
      ],
    )
    expect(await asOf(table, 150)).toEqual([A])
  })
})

describe('after expiry', () => {
  test('a time before the trimmed log says where the history starts', async () => {
    await expect(resolveSnapshot(tableOf([a, c], [[C, 300]]), { asOfMs: 150 })).rejects.toMatchObject({
      code: TOO_EARLY,
      message: expect.stringContaining('1970-01-01T00:00:00.300Z'),
    })
  })

  test('a log entry whose snapshot is gone has expired', async () => {
    const table = tableOf(
      [b],
      [
        [A, 100],
        [B, 200],
      ],
    )
    expect(await asOf(table, 100, 150, 200)).toEqual([EXPIRED, EXPIRED, B])
  })

  test.each([
    ['is still named as a parent', c],
    ['was erased as a parent', [C, undefined, 300]],
  ])('a time in the gap of a snapshot that %s has expired', async (_, next) => {
    expect(await asOf(logged(a, next), 100, 250, 300)).toEqual([A, EXPIRED, C])
  })

  test('a time in the gap of a snapshot that was rolled back has expired', async () => {
    expect(
      await asOf(
        tableOf(
          [a],
          [
            [A, 100],
            [A, 300],
          ],
        ),
        100,
        250,
        350,
      ),
    ).toEqual([A, EXPIRED, A])
  })

  test('a log that stops short of the current snapshot does not answer for later times', async () => {
    expect(await asOf(tableOf([a, b], [[A, 100]], { current: B }), 100, 250)).toEqual([A, EXPIRED])
  })
})
