import { newTableMetadata } from '../../src/index.js'
import { JsonReader, readSchema } from '../../src/internal.js'
import { tempFolder } from './temp-folder.js'

export { tempFolder }

/** Optional columns, numbered from 1, whose types are in Iceberg's JSON form. */
export function schemaOf(columns) {
  const fields = Object.entries(columns).map(([name, type], i) => ({
    id: i + 1,
    name,
    required: false,
    type,
  }))
  return readSchema(new JsonReader({ fields }, 'schema'))
}

/** The first metadata file of a table. */
export function newTable(columns, { location = '/t', ...definition } = {}) {
  const identity = { tableUuid: '9c12d441-03fe-4693-9a96-a0705ddf69c1', location, timestampMs: 1000 }
  return newTableMetadata({ schema: schemaOf(columns), ...definition }, identity)
}

/** A data file's description. Each metric is an object by field id. */
export function dataFile(path, { metrics = {}, ...rest } = {}) {
  const names = ['columnSizes', 'valueCounts', 'nullCounts', 'nanCounts', 'lowerBounds', 'upperBounds']
  const byId = (values = {}) => new Map(Object.entries(values).map(([id, value]) => [Number(id), value]))
  return {
    content: 'data',
    path,
    format: 'parquet',
    specId: 0,
    partition: [],
    recordCount: 3,
    sizeInBytes: 100,
    metrics: Object.fromEntries(names.map((name) => [name, byId(metrics[name])])),
    ...rest,
  }
}

/** The error that a call throws, or `undefined`. */
export function thrownBy(call) {
  try {
    call()
    return undefined
  } catch (error) {
    return error
  }
}
