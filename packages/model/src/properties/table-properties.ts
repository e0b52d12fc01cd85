import { invalidArgument, show } from '../errors.js'
import { NAME_MAPPING_PROPERTY, nameMappingOf } from '../schema/name-mapping.js'

type Properties = Readonly<Record<string, string>>

/** How much a manifest records of a column. `boundLength` is absent when it keeps no bounds. */
export interface MetricsMode {
  readonly counts: boolean
  readonly boundLength?: number
}

const MiB = 1024 * 1024
const PARQUET_CODECS = ['zstd', 'snappy', 'gzip', 'lz4', 'uncompressed'] as const
/** Parquet has these codecs too, but Spark comes without them. */
const RARE_CODECS = ['brotli', 'lzo'] as const
const DELETE_CODEC_PROPERTY = 'write.delete.parquet.compression-codec'

/** The property that says how data files are compressed. */
export const PARQUET_CODEC_PROPERTY = 'write.parquet.compression-codec'

/** With a column's name after it, the property for that column's metrics mode. */
export const COLUMN_METRICS_PREFIX = 'write.metadata.metrics.column.'

/** Raises the error for a table property that cannot be used. */
export function invalidProperty(key: string, value: string, wanted: string): never {
  throw invalidArgument(`The table property ${key} is ${show(value)}. Set it to ${wanted}.`)
}

function integer(key: string, fallback: number, least = 1): (properties: Properties) => number {
  return ({ [key]: value }) => {
    if (value === undefined) return fallback
    const number = /^\s*\+?\d+\s*$/.test(value) ? Number(value) : -1
    return number >= least ? number : invalidProperty(key, value, `a whole number of at least ${least}`)
  }
}

function choice<Choice extends string>(
  key: string,
  choices: readonly Choice[],
  fallback: Choice,
): (properties: Properties) => Choice {
  return ({ [key]: value = fallback }) =>
    choices.find((each) => each === value.trim().toLowerCase()) ??
    invalidProperty(key, value, choices.join(' or '))
}

function flag(key: string, fallback: boolean): (properties: Properties) => boolean {
  const read = choice(key, ['true', 'false'], fallback ? 'true' : 'false')
  return (properties) => read(properties) === 'true'
}

/** Makers of the functions that read one property, given its name and default. */
export const propertyReaders = { integer, choice, flag } as const

/** The property that has commits delete old metadata files. Tables that we create turn it on. */
export const DELETE_OLD_METADATA_PROPERTY = 'write.metadata.delete-after-commit.enabled'

/**
 * Our threshold for merging manifests, in a table that does not set Iceberg's. It has its own name so that other engines ignore it:
 * Iceberg Java 1.4.0 to 1.4.2 can lose rows in a commit that merges.
 */
export const OWN_MERGE_THRESHOLD_PROPERTY = 'firnlake.manifest.min-count-to-merge'

/** The operations that have write properties of their own. */
type RowOperation = 'delete' | 'update' | 'merge'

/** How far a write is shielded from commits that land while it runs. */
export const ISOLATION_LEVELS = ['serializable', 'snapshot'] as const
export type Isolation = (typeof ISOLATION_LEVELS)[number]

const rowMode = (operation: RowOperation) =>
  choice(`write.${operation}.mode`, ['copy-on-write', 'merge-on-read'], 'copy-on-write')
const isolation = (operation: RowOperation) =>
  choice(`write.${operation}.isolation-level`, ISOLATION_LEVELS, 'serializable')

/** `lz4` is written as LZ4_RAW, since Parquet has deprecated Hadoop's framing. A table that has a rare codec gets the default. */
function parquetCodec(key: string, properties: Properties): ParquetCodec {
  const { [key]: value = 'zstd' } = properties
  const name = value
    .trim()
    .toLowerCase()
    .replace(/^lz4_raw$/, 'lz4')
  if (RARE_CODECS.some((rare) => rare === name)) return 'zstd'
  return (
    PARQUET_CODECS.find((each) => each === name) ?? invalidProperty(key, value, PARQUET_CODECS.join(' or '))
  )
}

const ownMergeThreshold = integer(OWN_MERGE_THRESHOLD_PROPERTY, 100, 0)

/** Readers of the table properties that we honour, each with its default. */
export const settings = {
  targetFileBytes: integer('write.target-file-size-bytes', 512 * MiB),
  rowGroupBytes: integer('write.parquet.row-group-size-bytes', 128 * MiB),
  rowGroupRows: integer('write.parquet.row-group-limit', 1024 * 1024),
  parquetCodec: (properties: Properties): ParquetCodec => parquetCodec(PARQUET_CODEC_PROPERTY, properties),
  deleteCodec: (properties: Properties): ParquetCodec =>
    parquetCodec(
      DELETE_CODEC_PROPERTY in properties ? DELETE_CODEC_PROPERTY : PARQUET_CODEC_PROPERTY,
      properties,
    ),
  deleteMode: rowMode('delete'),
  updateMode: rowMode('update'),
  mergeMode: rowMode('merge'),
  deleteIsolation: isolation('delete'),
  updateIsolation: isolation('update'),
  mergeIsolation: isolation('merge'),
  mergeManifests: flag('commit.manifest-merge.enabled', true),
  minManifestsToMerge: (properties: Properties): number =>
    integer('commit.manifest.min-count-to-merge', ownMergeThreshold(properties), 0)(properties),
  targetManifestBytes: integer('commit.manifest.target-size-bytes', 8 * MiB),
  maxRetries: integer('commit.retry.num-retries', Infinity, 0),
  retryTimeoutMs: integer('commit.retry.total-timeout-ms', 30 * 60_000, 0),
  previousVersions: integer('write.metadata.previous-versions-max', 100, 0),
  gcEnabled: flag('gc.enabled', true),
  maxSnapshotAgeMs: integer('history.expire.max-snapshot-age-ms', 5 * 86_400_000, 0),
  minSnapshotsToKeep: integer('history.expire.min-snapshots-to-keep', 1),
  maxRefAgeMs: integer('history.expire.max-ref-age-ms', Infinity),
  /** How long the files of a thinned commit stay, for scans that are still reading them. */
  thinningGraceMs: integer('firnlake.thinning.grace-ms', 3_600_000, 0),
  /** Upkeep stops keeping a consumer's unread commits once the oldest of them is this old. */
  consumerMaxLagMs: integer('firnlake.consumer.max-lag-ms', 7 * 86_400_000),
  /** Thinning spares this many of a consumer's unread commits. It gets the later ones merged. */
  consumerMaxUnmergedCommits: integer('firnlake.consumer.max-unmerged-commits', 1000),
  deleteOldMetadata: flag(DELETE_OLD_METADATA_PROPERTY, false),
} as const

/** A Parquet codec that we write. */
export type ParquetCodec = (typeof PARQUET_CODECS)[number]

/** The metrics mode for a column, named with dots. */
export function metricsMode(properties: Properties, column: string): MetricsMode {
  const own = COLUMN_METRICS_PREFIX + column
  const key = Object.hasOwn(properties, own) ? own : 'write.metadata.metrics.default'
  const value = properties[key] ?? 'truncate(16)'
  const mode = value.trim().toLowerCase()
  if (mode === 'none' || mode === 'counts') return { counts: mode === 'counts' }
  const boundLength = mode === 'full' ? Infinity : Number(/^truncate\((\d+)\)$/.exec(mode)?.[1])
  return boundLength > 0
    ? { counts: true, boundLength }
    : invalidProperty(key, value, 'none, counts, truncate(N) or full')
}

/** Refuses to set a codec with which Spark could not write. Call it with the new values only, once they are known to be text. */
export function requirePortableCodecs(properties: Properties): void {
  for (const key of [PARQUET_CODEC_PROPERTY, DELETE_CODEC_PROPERTY]) {
    const { [key]: value = '' } = properties
    if (value !== value.trim()) invalidProperty(key, value, 'the name without spaces around it')
    if (RARE_CODECS.some((rare) => rare === value.toLowerCase()))
      invalidProperty(key, value, `${PARQUET_CODECS.join(' or ')}, since Spark cannot read that codec`)
  }
}

/** Raises `INVALID_ARGUMENT` for a property that is not text, or that a later write could not use. */
export function validateProperties(properties: Properties): void {
  for (const [key, value] of Object.entries(properties)) {
    if (typeof value !== 'string') invalidProperty(key, value, 'text; all table properties are text')
    if (key.startsWith(COLUMN_METRICS_PREFIX))
      metricsMode(properties, key.slice(COLUMN_METRICS_PREFIX.length))
  }
  metricsMode(properties, '')
  for (const read of Object.values(settings)) read(properties)
  try {
    nameMappingOf(properties)
  } catch {
    invalidProperty(
      NAME_MAPPING_PROPERTY,
      properties[NAME_MAPPING_PROPERTY]!,
      "a name mapping in Iceberg's JSON form",
    )
  }
}
