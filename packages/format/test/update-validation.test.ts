import {
  currentSchema,
  editColumn,
  editPartitioning,
  memoryHistory,
  prepareSnapshot,
  StagedFiles,
  setSortOrder,
  TableDraft,
  upgradeFormatVersion,
  wholeHistory,
} from '@firnlake/format'
import {
  allFiles,
  append,
  commitAsAnotherEngine,
  moveTo,
  NAME,
  onDisk,
  pointer,
  schema,
  stageAppend,
  withTable,
} from '@firnlake/testkit/fixtures/core-catalog'
import { describe, expect, test } from 'vitest'

const handMade = (...updates) => ({ plan: async () => ({ updates, requirements: [] }) })
const column = (id, name, kind, required = false) => ({ id, name, required, type: { kind } })
const ID = column(1, 'id', 'long')
const useSchema = (...fields) => [
  { action: 'add-schema', schema: { schemaId: 1, fields } },
  { action: 'set-current-schema', schemaId: 1 },
]
const partitionField = (sourceId, kind) => ({ sourceId, fieldId: 1000, name: 'p', transform: { kind } })
const addSpec = (...fields) => ({ action: 'add-spec', spec: { specId: 1, fields } })
const setRef = (name, ref) => ({ action: 'set-snapshot-ref', name, ref })
const addColumn = editColumn({ kind: 'add', column: 'note', field: column(0, 'note', 'string') })

describe('a hand-made commit through the core catalog', () => {
  const INVALID = 'INVALID_ARGUMENT'
  test.each([
    [
      'a ref to no snapshot',
      () => [setRef('main', { type: 'branch', snapshotId: 7n })],
      INVALID,
      'no snapshot 7',
    ],
    [
      'main as a tag',
      ({ snapshotId }) => [setRef('main', { type: 'tag', snapshotId })],
      INVALID,
      'must be a branch',
    ],
    [
      'a branch that keeps no snapshot',
      ({ snapshotId }) => [setRef('main', { type: 'branch', snapshotId, minSnapshotsToKeep: 0 })],
      INVALID,
      'out of range',
    ],
    [
      'a snapshot id in use',
      (head) => [{ action: 'add-snapshot', snapshot: { ...head, sequenceNumber: 2 } }],
      INVALID,
      'already',
    ],
    [
      'a sequence number in use',
      (head) => [{ action: 'add-snapshot', snapshot: { ...head, snapshotId: 7n } }],
      'COMMIT_CONFLICT',
      'sequence number',
    ],
    [
      'the removal of the current snapshot',
      ({ snapshotId }) => [{ action: 'remove-snapshots', snapshotIds: [snapshotId] }],
      'COMMIT_CONFLICT',
      'the ref "main" needs',
    ],
    [
      "the removal of a snapshot's schema",
      () => [...useSchema(ID, column(2, 'b', 'int')), { action: 'remove-schemas', schemaIds: [0] }],
      'COMMIT_CONFLICT',
      'removes schema 0',
    ],
    [
      'an unknown current schema',
      () => [{ action: 'set-current-schema', schemaId: 9 }],
      INVALID,
      'no schema 9',
    ],
    ['a schema id in use', () => [{ action: 'add-schema', schema }], INVALID, 'in use'],
    [
      'two columns with one id',
      () => useSchema(ID, column(1, 'b', 'int')),
      'INVALID_SCHEMA',
      'shares the id',
    ],
    ['a narrowed type', () => useSchema(column(1, 'id', 'int')), INVALID, 'from long to int'],
    ['a new required column', () => useSchema(ID, column(2, 'b', 'int', true)), INVALID, 'rows lack it'],
    ['a partition of no column', () => [addSpec(partitionField(5, 'identity'))], INVALID, 'the field 5'],
    ['a transform of the wrong type', () => [addSpec(partitionField(1, 'day'))], INVALID, 'cannot apply'],
    [
      'a schema without the partition column',
      () => [
        addSpec(partitionField(1, 'identity')),
        { action: 'set-default-spec', specId: 1 },
        ...useSchema(column(2, 'b', 'int')),
      ],
      INVALID,
      'the field 1',
    ],
    ['an older format', () => [{ action: 'upgrade-format-version', formatVersion: 1 }], INVALID, 'go back'],
    ['another UUID', () => [{ action: 'assign-uuid', uuid: 'x' }], INVALID, 'for life'],
    [
      'a property that cannot be read',
      () => [{ action: 'set-properties', updates: { 'commit.retry.num-retries': 'many' } }],
      INVALID,
      'commit.retry.num-retries',
    ],
    ['an unknown action', () => [{ action: 'add-column' }], INVALID, 'no table update "add-column"'],
  ])('is refused for %s, and writes nothing', async (_, updatesFor, code, message) => {
    const { catalog, folder } = await withTable()
    await append(catalog, 'a')
    const before = [pointer(folder), allFiles(folder)]
    await expect(
      catalog.commit(NAME, handMade(...updatesFor(onDisk(folder).snapshots[0]))),
    ).rejects.toMatchObject({
      code,
      message: expect.stringContaining(message),
    })
    expect([pointer(folder), allFiles(folder)]).toEqual(before)
  })

  test('that would fill a new table wrongly leaves no table', async () => {
    const { catalog, folder } = await withTable()
    const before = allFiles(folder)
    const fill = async () => handMade(setRef('main', { type: 'branch', snapshotId: 7n }))
    await expect(catalog.createTable('db.other', { schema, fill })).rejects.toThrow('no snapshot 7')
    expect([await catalog.listTables(), allFiles(folder)]).toEqual([[NAME], before])
  })

  test('may give an empty table any schema', async () => {
    const { catalog, folder } = await withTable()
    await catalog.commit(NAME, handMade(...useSchema(column(1, 'id', 'string', true))))
    expect(currentSchema(onDisk(folder).metadata).fields[0].type).toEqual({ kind: 'string' })
  })
})

test('validating an append asks the history for no snapshot', async () => {
  const { catalog } = await withTable()
  await append(catalog, 'a')
  const table = await catalog.loadTable(NAME)
  const attempt = { timestampMs: table.metadata.lastUpdatedMs, files: new StagedFiles(catalog.storage) }
  const change = await (await stageAppend(catalog, 'b')).plan(table, attempt)
  const { ref } = memoryHistory(await wholeHistory(table))
  const draft = await TableDraft.of({ ...table, history: { ref } }, attempt.timestampMs).apply(change)
  expect(draft.addedSnapshots).toHaveLength(1)
})

test("a caller's summary cannot give a snapshot an unknown operation", async () => {
  const { catalog } = await withTable()
  const context = {
    files: new StagedFiles(catalog.storage),
    runtime: catalog.runtime,
    summary: { operation: 'merge' },
  }
  const operation = await prepareSnapshot(await catalog.loadTable(NAME), [], context)
  await expect(catalog.commit(NAME, operation)).rejects.toThrow('needs a summary whose operation')
})

test.each([
  ['retention out of range', (json) => Object.assign(json.refs.main, { 'min-snapshots-to-keep': 0 })],
  ['a next row id before version 3', (json) => Object.assign(json, { 'next-row-id': 0 })],
  ['an unlisted default sort order', (json) => Object.assign(json, { 'default-sort-order-id': 5 })],
  ['a huge sequence number', (json) => Object.assign(json, { 'last-sequence-number': 2 ** 52 + 9 })],
  [
    'a sort order of a dropped column',
    (json) => {
      const fields = [
        { 'source-id': 9, transform: 'identity', direction: 'asc', 'null-order': 'nulls-first' },
      ]
      Object.assign(json, { 'sort-orders': [{ 'order-id': 1, fields }], 'default-sort-order-id': 1 })
    },
  ],
  [
    'an unknown partition transform',
    (json) => {
      const fields = [{ 'source-id': 1, 'field-id': 1000, name: 'z', transform: 'zorder' }]
      json['partition-specs'].push({ 'spec-id': 1, fields })
      Object.assign(json, { 'default-spec-id': 1, 'last-partition-id': 1000 })
    },
  ],
])('a table that another engine left with %s still takes every kind of commit', async (_, edit) => {
  const { catalog, folder } = await withTable()
  const first = await append(catalog, 'a')
  commitAsAnotherEngine(folder, edit, NAME)
  const second = await append(catalog, 'b')
  for (const operation of [
    moveTo(first),
    handMade({ action: 'remove-snapshots', snapshotIds: [second] }),
    addColumn,
    editPartitioning({ add: { term: 'note' } }),
    upgradeFormatVersion(3, catalog.runtime),
    setSortOrder(['note']),
  ])
    expect((await catalog.commit(NAME, operation)).committed).toBe(true)
  expect(onDisk(folder).metadata.currentSnapshotId).toBe(first)
})
