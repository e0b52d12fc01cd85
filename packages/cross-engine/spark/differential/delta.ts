import { join } from 'node:path'
import { sparkName } from './fields.js'
import { KEY } from './model.js'
import { drawProperties, setProperties } from './schema-steps.js'

const PROPERTIES = {
  'delta.enableDeletionVectors': ['true', 'true', 'false'],
  'delta.checkpointInterval': ['2', '3', '100'],
  'delta.checkpoint.writeStatsAsStruct': ['true', 'false'],
  'delta.dataSkippingNumIndexedCols': ['32', '32', '3'],
}

const FEATURES = [
  { 'delta.columnMapping.mode': 'name', 'delta.enableTypeWidening': 'true', 'delta.checkpointPolicy': 'v2' },
  { 'delta.enableTypeWidening': 'true' },
  { 'delta.columnMapping.mode': 'id', 'delta.enableInCommitTimestamps': 'true' },
  {},
]

/** Whether Spark can name a folder after a value, and would not take it for null. */
function suitsFolder(value) {
  const text = value instanceof Uint8Array ? Buffer.from(value).toString() : String(value)
  return text !== '' && !/[\0\ufffd]/.test(text) && Buffer.byteLength(text) < 60
}

const STEPS = {
  setProperties: (run) => setProperties(run, drawProperties(run.random, PROPERTIES)),

  mapColumns: (run) =>
    run.model.hasFieldIds ? undefined : setProperties(run, { 'delta.columnMapping.mode': 'name' }),

  compact: ({ name }) => ({ ours: (table) => table.optimize(), spark: `OPTIMIZE ${name}` }),

  restore({ random, model, name, engine }) {
    const version = random.pick(model.versions.slice(-6, -1))
    // Spark refuses to bring back deletion vectors unless they are enabled both now and in that version.
    const isEnabled = ({ properties }) => properties['delta.enableDeletionVectors'] === 'true'
    if (
      !version ||
      (engine === 'spark' && model.versions.some(isEnabled) && ![model, version].every(isEnabled))
    )
      return
    const { position, fields, rows, properties } = version
    Object.assign(model, { fields, rows, properties })
    return {
      ours: (table) => table.restore({ version: position }),
      spark: `RESTORE ${name} TO VERSION AS OF ${position}`,
    }
  },

  expire({ model, name }) {
    model.keepOnly([model.versions.at(-1).position])
    return {
      ours: (table) => table.vacuum({ olderThan: new Date(), force: true }),
      spark: `VACUUM ${name} RETAIN 0 HOURS`,
    }
  },
}

/** What the differential test needs to know of Delta Lake. */
export const DELTA = {
  format: 'delta',
  steps: STEPS,
  properties: (random, seed) => ({
    ...FEATURES[seed % FEATURES.length],
    ...drawProperties(random, PROPERTIES),
  }),
  partitioning({ random, model }) {
    const suited = model.fields.filter(({ id, pool }) => id !== KEY && pool?.some(suitsFolder))
    const chosen = new Set(suited.length > 0 ? random.several(0, 2, () => random.pick(suited)) : [])
    return [...chosen].map((field) => {
      model.changeField({ field, parents: [] }, { pool: field.pool.filter(suitsFolder) })
      model.sourceIds.add(field.id)
      return { ours: field.name, spark: sparkName(field.name) }
    })
  },
  sparkName: (folder, name) => `delta.${sparkName(join(folder, name))}`,
  create: (catalog, folder, name, options) =>
    catalog.createTable(name, { ...options, format: 'delta', location: join(folder, name) }),
  adopt: (catalog, folder, name) => catalog.registerTable(name, join(folder, name)),
  position: ({ version }) => version,
  selecting: (version) => ({ version }),
}
