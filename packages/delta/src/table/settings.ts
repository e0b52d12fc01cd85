import { FirnlakeError, invalidProperty, type ParquetCodec, propertyReaders } from '@firnlake/format'
import type { Metadata } from '../log/actions.js'

/** A table's properties. */
export type Configuration = Metadata['configuration']

const { choice, flag, integer } = propertyReaders

const DAY_MS = 86_400_000
const MS_IN = new Map(
  Object.entries({
    nanosecond: 1e-6,
    microsecond: 1e-3,
    millisecond: 1,
    second: 1000,
    minute: 60_000,
    hour: 3_600_000,
    day: DAY_MS,
    week: 7 * DAY_MS,
  }),
)

/** Reads a duration such as `interval 1 week 12 hours`. */
function interval(key: string, fallbackMs: number): (configuration: Configuration) => number {
  return ({ [key]: value }) => {
    if (value === undefined) return fallbackMs
    const words = value
      .trim()
      .toLowerCase()
      .replace(/^interval\s+/, '')
      .split(/\s+/)
    let ms = 0
    for (let at = 0; at < words.length; at += 2) {
      const unit = MS_IN.get(words[at + 1]?.replace(/s$/, '') ?? '')
      if (!unit || !/^\d+(\.\d+)?$/.test(words[at]!))
        invalidProperty(key, value, "a duration such as 'interval 7 days'")
      ms += Number(words[at]) * unit!
    }
    return ms
  }
}

const codec = choice(
  'delta.parquet.compression.codec',
  ['zstd', 'snappy', 'gzip', 'lz4', 'lz4_raw', 'none', 'uncompressed'],
  'zstd',
)

/** The property that records the highest column id ever given out. */
export const MAX_COLUMN_ID = 'delta.columnMapping.maxColumnId'
/** The property that lists the columns that get statistics. */
export const STATS_COLUMNS = 'delta.dataSkippingStatsColumns'
/** The properties that record when a table with earlier commits took up in-commit timestamps. */
export const TIMESTAMPS_SINCE = {
  version: 'delta.inCommitTimestampEnablementVersion',
  timestamp: 'delta.inCommitTimestampEnablementTimestamp',
} as const

/** Readers of the table properties that we honour, each with its default. */
export const settings = {
  appendOnly: flag('delta.appendOnly', false),
  checkpointInterval: integer('delta.checkpointInterval', 100),
  checkpointPolicy: choice('delta.checkpointPolicy', ['classic', 'v2'], 'classic'),
  statsAsJson: flag('delta.checkpoint.writeStatsAsJson', true),
  statsAsStruct: flag('delta.checkpoint.writeStatsAsStruct', false),
  cleansLog: flag('delta.enableExpiredLogCleanup', true),
  logRetentionMs: interval('delta.logRetentionDuration', 30 * DAY_MS),
  fileRetentionMs: interval('delta.deletedFileRetentionDuration', 7 * DAY_MS),
  txnRetentionMs: interval('delta.setTransactionRetentionDuration', Infinity),
  mappingMode: choice('delta.columnMapping.mode', ['none', 'name', 'id'], 'none'),
  writesVectors: flag('delta.enableDeletionVectors', false),
  widensTypes: flag('delta.enableTypeWidening', false),
  inCommitTimestamps: flag('delta.enableInCommitTimestamps', false),
  isolationLevel: choice(
    'delta.isolationLevel',
    ['serializable', 'writeserializable', 'snapshotisolation'],
    'serializable',
  ),
  parquetCodec(configuration: Configuration): ParquetCodec {
    const name = codec(configuration)
    return name === 'none' ? 'uncompressed' : name === 'lz4_raw' ? 'lz4' : name
  },
  targetFileBytes({ 'delta.targetFileSize': value }: Configuration): number | undefined {
    if (value === undefined) return undefined
    const [, count, unit = ''] =
      /^\s*([1-9]\d*) ?([kmg]?)b?\s*$/i.exec(value) ??
      invalidProperty('delta.targetFileSize', value, 'a size such as 128mb')
    return Number(count) * 1024 ** (unit === '' ? 0 : 'kmg'.indexOf(unit.toLowerCase()) + 1)
  },
  indexedColumnCount({ 'delta.dataSkippingNumIndexedCols': value = '32' }: Configuration): number {
    if (!/^\s*(-1|\d+)\s*$/.test(value))
      invalidProperty('delta.dataSkippingNumIndexedCols', value, 'a number of columns, or -1 for all')
    return Number(value) < 0 ? Infinity : Number(value)
  },
} as const

/** Properties are read by their exact names, so `delta.appendonly` would be stored and then ignored. */
export function requireKnownSpelling(key: string): void {
  const known = new Set<string>([STATS_COLUMNS])
  // Each reader says what it is called by asking for it.
  const recorder = new Proxy<Configuration>({}, { get: (_, asked) => void known.add(String(asked)) })
  for (const read of Object.values(settings)) read(recorder)
  const meant = [...known].find((each) => each !== key && each.toLowerCase() === key.toLowerCase())
  if (meant) throw new FirnlakeError('INVALID_ARGUMENT', `The table property ${key} is spelled ${meant}.`)
}

/** The first version that has an in-commit timestamp, or infinity. */
export function inCommitTimestampsSince({ configuration }: Metadata): number {
  return settings.inCommitTimestamps(configuration)
    ? Number(configuration[TIMESTAMPS_SINCE.version] ?? 0)
    : Infinity
}

/** The properties as the Parquet writer reads them. One in its own terms takes precedence. */
export function writeProperties(configuration: Configuration): Configuration {
  const fileBytes = settings.targetFileBytes(configuration)
  return {
    'write.parquet.compression-codec': settings.parquetCodec(configuration),
    ...(fileBytes && { 'write.target-file-size-bytes': String(fileBytes) }),
    ...configuration,
  }
}
