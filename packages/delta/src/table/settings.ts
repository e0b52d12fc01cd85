import { invalidArgument } from '@firnlake/model/errors'
import {
  invalidProperty,
  type ParquetCodec,
  propertyReaders,
} from '@firnlake/model/properties/table-properties'
import { bytesIn, MS_IN } from '@firnlake/model/units'
import type { Metadata } from '../protocol/actions.js'
import { intervalMs } from './intervals.js'

/** A table's properties. */
export type Configuration = Metadata['configuration']

const { choice, flag, integer } = propertyReaders

const knownKeys = new Set<string>()

/** Notes the name of a property that we honour, for `requireKnownSpelling`. */
function known(key: string): string {
  knownKeys.add(key)
  return key
}

/** Reads a duration such as `interval 1 week 12 hours`. */
function interval(key: string, fallbackMs: number): (configuration: Configuration) => number {
  return ({ [key]: value }) => {
    if (value === undefined) return fallbackMs
    return intervalMs(value) ?? invalidProperty(key, value, "a duration such as 'interval 7 days'")
  }
}

const codec = choice(
  known('delta.parquet.compression.codec'),
  ['zstd', 'snappy', 'gzip', 'lz4', 'lz4_raw', 'none', 'uncompressed'],
  'zstd',
)
const LOG_RETENTION = known('delta.logRetentionDuration')
const FILE_RETENTION = known('delta.deletedFileRetentionDuration')
const CLEANS_LOG = known('delta.enableExpiredLogCleanup')
const LOG_VERSIONS = known('firnlake.thinning.log-versions')
const fileRetentionMs = interval(FILE_RETENTION, 7 * MS_IN.day)
const statsAsJson = flag(known('delta.checkpoint.writeStatsAsJson'), true)
const STATS_AS_STRUCT = known('delta.checkpoint.writeStatsAsStruct')
const TARGET_FILE_SIZE = known('delta.targetFileSize')
const INDEXED_COLUMNS = known('delta.dataSkippingNumIndexedCols')

/** The property that records the highest column id ever given out. */
export const MAX_COLUMN_ID = 'delta.columnMapping.maxColumnId'
/** The property that lists the columns that get statistics. */
export const STATS_COLUMNS = known('delta.dataSkippingStatsColumns')
/** The properties that record when a table with earlier commits took up in-commit timestamps. */
export const TIMESTAMPS_SINCE = {
  version: 'delta.inCommitTimestampEnablementVersion',
  timestamp: 'delta.inCommitTimestampEnablementTimestamp',
} as const

/** The properties that say what clean-up may delete. */
export const CLEAN_UP_PROPERTIES: readonly string[] = [
  LOG_RETENTION,
  FILE_RETENTION,
  CLEANS_LOG,
  'gc.enabled',
  LOG_VERSIONS,
  'firnlake.thinning.grace-ms',
  'firnlake.consumer.max-lag-ms',
  'firnlake.consumer.max-unmerged-commits',
]

/** Readers of the table properties that we honour, each with its default. */
export const deltaSettings = {
  appendOnly: flag(known('delta.appendOnly'), false),
  checkpointInterval: integer(known('delta.checkpointInterval'), 100),
  checkpointPolicy: choice(known('delta.checkpointPolicy'), ['classic', 'v2'], 'classic'),
  statsAsJson,
  /** Spark writes structs by default, so a table may switch JSON off and count on those. */
  statsAsStruct: (configuration: Configuration): boolean =>
    flag(STATS_AS_STRUCT, !statsAsJson(configuration))(configuration),
  materializesPartitions: flag(known('delta.enableMaterializePartitionColumnsFeature'), false),
  cleansLog: flag(CLEANS_LOG, true),
  /** A version cannot be restored without its log, so by default the log is kept as long as removed files are. */
  logRetentionMs: (configuration: Configuration): number =>
    interval(LOG_RETENTION, Math.max(30 * MS_IN.day, fileRetentionMs(configuration)))(configuration),
  fileRetentionMs,
  /** A writer's upkeep leaves this many of the latest versions in the log, where other engines can read them. */
  maxLogVersions: integer(LOG_VERSIONS, 5000),
  txnRetentionMs: interval(known('delta.setTransactionRetentionDuration'), Infinity),
  mappingMode: choice(known('delta.columnMapping.mode'), ['none', 'name', 'id'], 'none'),
  writesVectors: flag(known('delta.enableDeletionVectors'), false),
  widensTypes: flag(known('delta.enableTypeWidening'), false),
  inCommitTimestamps: flag(known('delta.enableInCommitTimestamps'), false),
  isolationLevel: choice(
    known('delta.isolationLevel'),
    ['serializable', 'writeserializable', 'snapshotisolation'],
    'serializable',
  ),
  parquetCodec(configuration: Configuration): ParquetCodec {
    const name = codec(configuration)
    return name === 'none' ? 'uncompressed' : name === 'lz4_raw' ? 'lz4' : name
  },
  targetFileBytes(configuration: Configuration): number | undefined {
    const value = configuration[TARGET_FILE_SIZE]
    if (value === undefined) return undefined
    const [, count, unit = ''] =
      /^\s*([1-9]\d*) ?([kmg]?)b?\s*$/i.exec(value) ??
      invalidProperty(TARGET_FILE_SIZE, value, 'a size such as 128mb')
    return Number(count) * bytesIn(unit)
  },
  indexedColumnCount(configuration: Configuration): number {
    const value = configuration[INDEXED_COLUMNS] ?? '32'
    if (!/^\s*(-1|\+?\d+)\s*$/.test(value))
      invalidProperty(INDEXED_COLUMNS, value, 'a number of columns, or -1 for all')
    return Number(value) < 0 ? Infinity : Number(value)
  },
} as const

/** Raises `INVALID_ARGUMENT` for a property whose value a later write could not use. */
export function validateSettings(configuration: Configuration): void {
  for (const read of Object.values(deltaSettings)) read(configuration)
}

/** Properties are read by their exact names, so `delta.appendonly` would be stored and then ignored. */
export function requireKnownSpelling(key: string): void {
  const meant = [...knownKeys].find((each) => each !== key && each.toLowerCase() === key.toLowerCase())
  if (meant) throw invalidArgument(`The table property ${key} is spelled ${meant}.`)
}

/** The first version that has an in-commit timestamp, or infinity. */
export function inCommitTimestampsSince({ configuration }: Metadata): number {
  return deltaSettings.inCommitTimestamps(configuration)
    ? Number(configuration[TIMESTAMPS_SINCE.version] ?? 0)
    : Infinity
}

/** The properties under Iceberg's names, which the Parquet writer reads. One set under that name wins. */
export function writeProperties(configuration: Configuration): Configuration {
  const fileBytes = deltaSettings.targetFileBytes(configuration)
  return {
    'write.parquet.compression-codec': deltaSettings.parquetCodec(configuration),
    ...(fileBytes && { 'write.target-file-size-bytes': String(fileBytes) }),
    ...configuration,
  }
}
