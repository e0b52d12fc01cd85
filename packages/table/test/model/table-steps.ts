import { isDeepStrictEqual } from 'node:util'
import { DELTA_MAPPED } from '@firnlake/testkit/fixtures/formats'
import { expect } from 'vitest'
import { randomFilter, randomValue } from './expressions.js'
import { isOrdered, rowValue, TYPES } from './types.js'

/** A step that picks one of its `choices` and acts on it. Without any, it does nothing. */
function step(name, weight, choices, act) {
  async function take(run) {
    const choice = run.random.pick(choices(run.model))
    if (choice !== undefined) await act(run, choice, run.model)
  }
  return { name, weight, fitsTransaction: true, take }
}

function moving(method, choices) {
  return step(method, 2, choices, async (run, { id }, model) => {
    const previousSnapshotId = model.heads.main
    const committed = id !== previousSnapshotId
    expect(await run.call(method, id)).toMatchObject({ committed, snapshotId: id, previousSnapshotId })
    model.moveHead('main', id)
  })
}

async function addPartitionField(run, column, model) {
  const transform = run.random.pick(TYPES[column.type].transforms)
  await run.call('addPartitionField', transform.term(column.name), { name: `p${++model.lastId}` })
  model.partitioning = [...model.partitioning, { columnId: column.id, transform, name: `p${model.lastId}` }]
  model.pinned = [...model.pinned, column.id]
}

function unpartitioned({ columns, partitioning }) {
  return columns.filter(({ id }) => !partitioning.some(({ columnId }) => columnId === id))
}

const COLUMN_STEPS = [
  step(
    'addColumn',
    2,
    (model) => (model.columns.length < 7 ? Object.keys(TYPES) : []),
    async (run, type, model) => {
      // A name that a dropped column had must not bring its values back.
      const name = ['a', 'b', 'c'].find((free) => !model.columns.some((column) => column.name === free))
      const fallback = model.formatVersion === 3 && isOrdered({ type }) ? randomValue(run.random, {}) : null
      const column = model.addColumn({ type, fallback, ...(name && { name }) })
      await run.call('addColumn', column.name, TYPES[type].declared, {
        default: rowValue(column, fallback) ?? undefined,
      })
    },
  ),

  step(
    'dropColumn',
    1,
    (model) =>
      unpartitioned(model).filter(
        ({ id, required }) => !required && ![...model.sortedBy, ...model.pinned].includes(id),
      ),
    async (run, column, model) => {
      await run.call('dropColumn', column.name)
      model.columns = model.columns.filter((each) => each !== column)
    },
  ),

  step(
    'renameColumn',
    1,
    (model) => model.columns,
    async (run, column, model) => {
      await run.call('renameColumn', column.name, `r${++model.lastId}`)
      model.changeColumn(column, { name: `r${model.lastId}` })
    },
  ),

  step(
    'moveColumn',
    1,
    (model) => model.columns.slice(2),
    async (run, column, model) => {
      const [first, ...rest] = model.columns
      await run.call('moveColumn', column.name, { after: first.name })
      model.columns = [first, column, ...rest.filter((each) => each !== column)]
    },
  ),

  step(
    'widenColumn',
    1,
    (model) => model.columns.filter(({ type }) => TYPES[type].widensTo),
    async (run, column, model) => {
      const type = TYPES[column.type].widensTo
      await run.call('widenColumn', column.name, TYPES[type].declared)
      model.changeColumn(column, { type })
    },
  ),
]

/** The steps that move an Iceberg table's branches, or change its definition. */
export const ICEBERG_STEPS = [
  moving('rollbackToSnapshot', (model) => model.ancestry(model.heads.main).slice(0, 4)),
  moving('setCurrentSnapshot', (model) => model.snapshots),

  step(
    'createBranch',
    1,
    (model) => (model.heads.side ? [] : model.snapshots),
    async (run, { id }, model) => {
      await run.call('createBranch', 'side', { snapshotId: id })
      model.moveHead('side', id)
    },
  ),

  ...COLUMN_STEPS,

  step(
    'addPartitionField',
    2,
    (model) => (model.partitioning.length < 2 ? unpartitioned(model).filter(isOrdered) : []),
    addPartitionField,
  ),

  step(
    'dropPartitionField',
    2,
    (model) => model.partitioning,
    async (run, field, model) => {
      await run.call('dropPartitionField', field.name)
      model.partitioning = model.partitioning.filter((each) => each !== field)
    },
  ),

  step(
    'setSortOrder',
    1,
    (model) => [[], ...model.columns.filter(isOrdered).map((column) => [column])],
    async (run, columns, model) => {
      await run.call(
        'setSortOrder',
        columns.map(({ name }) => `${name} ${run.random.pick(['asc', 'desc'])}`),
      )
      model.sortedBy = columns.map(({ id }) => id)
    },
  ),

  step(
    'changeMode',
    1,
    () => ['delete', 'update', 'merge'],
    (run, operation) =>
      run.call('updateProperties', {
        set: { [`write.${operation}.mode`]: run.random.pick(['copy-on-write', 'merge-on-read']) },
      }),
  ),

  step(
    'upgradeFormatVersion',
    4,
    // It waits for some history, so that each version gets its share of the run.
    (model) => (model.formatVersion < 3 && model.snapshots.length > 10 ? [model.formatVersion + 1] : []),
    async (run, version, model) => {
      await run.call('upgradeFormatVersion', version)
      model.formatVersion = version
    },
  ),
]

const NEEDED_PROPERTIES = {
  dropColumn: 'delta.columnMapping.mode',
  renameColumn: 'delta.columnMapping.mode',
  widenColumn: 'delta.enableTypeWidening',
}

/** On Delta Lake a change of definition is a version of its own, and some need a property. */
function redefining(original) {
  async function take(run) {
    const { model } = run
    const needed = NEEDED_PROPERTIES[original.name]
    if (needed && !model.properties[needed]) return
    const before = [model.columns, model.properties]
    await original.take(run)
    if (!isDeepStrictEqual([model.columns, model.properties], before)) model.commitVersion()
  }
  return { ...original, take }
}

function setting(name, weight, choices) {
  return step(name, weight, choices, async (run, set, model) => {
    await run.call('updateProperties', { set })
    model.properties = { ...model.properties, ...set }
  })
}

/** The steps that restore or compact a Delta table, or change its definition. */
export const DELTA_STEPS = [
  ...[
    ...COLUMN_STEPS,
    setting('changeMode', 1, () =>
      ['true', 'false'].map((value) => ({ 'delta.enableDeletionVectors': value })),
    ),
    // It waits for some history, so that files from before and after meet.
    setting('addFeature', 2, ({ snapshots }) =>
      snapshots.length > 25 ? Object.entries(DELTA_MAPPED).map(([key, value]) => ({ [key]: value })) : [],
    ),
  ].map(redefining),

  step(
    'restore',
    3,
    ({ snapshots, version }) => {
      const landed = snapshots.slice(0, version + 1)
      return [...landed, ...Array(5).fill(landed.slice(-4)).flat()]
    },
    async (run, { id, columns, properties, rows }, model) => {
      const state = (at) => [
        model.columns,
        model.properties,
        model
          .rowsAt(at)
          .map((row) => JSON.stringify(row))
          .sort(),
      ]
      const [before, previousVersion] = [state(model.heads.main), model.version]
      const result = await run.call('restore', { version: id })
      Object.assign(model, { columns, properties })
      if (result.committed) model.commitVersion(rows)
      else expect(state(id)).toEqual(before)
      expect(result).toMatchObject({ version: model.version, previousVersion })
    },
  ),

  step(
    'optimize',
    3,
    ({ columns }) => {
      const names = columns.filter(isOrdered).map(({ name }) => name)
      return [{}, {}, { sortBy: names.slice(-1) }, { zOrderBy: names.slice(0, 2) }]
    },
    async (run, order, model) => {
      const result = await run.call('optimize', { ...order, where: randomFilter(run, [''], 0.6).where })
      if (result.committed) model.commitVersion()
      expect(result.version).toBe(model.version)
    },
  ),
]
