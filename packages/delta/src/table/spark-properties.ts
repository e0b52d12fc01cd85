import { invalidArgument } from '@firnlake/model/errors'
import { invalidProperty } from '@firnlake/model/properties/table-properties'
import { MS_IN } from '@firnlake/model/units'
import { intervalMs, isSparkInterval } from './intervals.js'
import type { Configuration } from './settings.js'

// Spark checks a `delta.*` property only when it is set there. A value from elsewhere that it cannot parse fails
// whatever needs it later: reads, writes, vacuums or checkpoints. These are the properties of its `DeltaConfigs`.

/** The values that Spark can parse for a property. */
interface Grammar {
  readonly wanted: string
  accepts(value: string): boolean
  /** Another spelling of a value, which Spark may accept where it does not accept the first. */
  respell(value: string): string
}

const tidy = (value: string): string => value.trim().toLowerCase()
const matching = (pattern: RegExp, wanted: string): Grammar => ({
  wanted,
  accepts: (value) => pattern.test(value),
  respell: tidy,
})
const integer = (least: number, most = 2 ** 31 - 1): Grammar => ({
  wanted: `a whole number from ${least} to ${most}`,
  accepts: (value) => /^[+-]?\d+$/.test(value) && Number(value) >= least && Number(value) <= most,
  respell: tidy,
})

const FLAG = matching(/^(true|false)$/i, 'true or false')
const INTERVAL: Grammar = {
  wanted:
    "whole numbers of weeks, days, hours, minutes or seconds, such as 'interval 7 days' or '1 day 12 hours'",
  accepts: isSparkInterval,
  respell(value) {
    const ms = Math.ceil(intervalMs(value) ?? Number.NaN)
    const unit = (['day', 'hour', 'minute', 'second'] as const).find((each) => ms % MS_IN[each] === 0)
    return `interval ${ms / MS_IN[unit ?? 'millisecond']} ${unit ?? 'millisecond'}s`
  },
}

const KEYS_BY_GRAMMAR: readonly (readonly [Grammar, string])[] = [
  [
    FLAG,
    `appendOnly autoOptimize autoOptimize.autoCompact autoOptimize.optimizeWrite castIcebergTimeType
    checkpoint.writeStatsAsJson checkpoint.writeStatsAsStruct compatibility.symlinkFormatManifest.enabled
    enableChangeDataCapture enableChangeDataFeed enableDeletionVectors enableExpiredLogCleanup
    enableFullRetentionRollback enableIcebergCompatV1 enableIcebergCompatV2 enableIcebergCompatV3
    enableInCommitTimestamps enableMaterializePartitionColumnsFeature enableRowTracking enableTypeWidening
    enableVariantShredding ignoreIcebergBucketPartition ignoreProtocolDefaults randomizeFilePrefixes
    rowTrackingSuspended universalFormat.iceberg.atomicConversion.supported writePartitionColumnsToParquet`,
  ],
  [
    INTERVAL,
    `checkpointRetentionDuration deletedFileRetentionDuration dropFeatureTruncateHistory.retentionDuration
    logRetentionDuration sampleRetentionDuration setTransactionRetentionDuration`,
  ],
  [integer(1), 'checkpointInterval randomPrefixLength'],
  [integer(0), 'dataSkippingStringPrefixLength requireCheckpointProtectionBeforeVersion'],
  [integer(-1), 'dataSkippingNumIndexedCols'],
  [integer(1, 3), 'minReaderVersion'],
  [integer(1, 7), 'minWriterVersion'],
  [matching(/^(classic|v2)$/, 'classic or v2'), 'checkpointPolicy'],
  [matching(/^(none|name|id)$/i, 'none or name or id'), 'columnMapping.mode'],
  [
    matching(/^((write)?serializable|snapshotisolation)$/i, 'Serializable or WriteSerializable'),
    'isolationLevel',
  ],
  [matching(/^(1\.0\.0|2\.\d+\.\d+)$/, '1.0.0 or 2.12.0'), 'parquet.format.version'],
  [matching(/^$/, 'empty text'), 'universalFormat.enabledFormats'],
  [
    matching(/^\{\}$/, '{}'),
    'coordinatedCommits.commitCoordinatorConf-preview coordinatedCommits.tableConf-preview',
  ],
]

const GRAMMARS = new Map<string, Grammar>(
  KEYS_BY_GRAMMAR.flatMap(([grammar, keys]) =>
    keys.split(/\s+/).map((key) => [`delta.${key}`, grammar] as const),
  ),
)

/** Raises `INVALID_ARGUMENT` for a value that Spark cannot parse, or a name that it would ignore for its letter case. */
export function requireSparkSpelling(properties: Configuration): void {
  for (const [key, value] of Object.entries(properties)) {
    const [meant, grammar] = [...GRAMMARS].find(([each]) => each.toLowerCase() === key.toLowerCase()) ?? []
    if (!grammar) continue
    if (meant !== key) throw invalidArgument(`The table property ${key} is spelled ${meant}.`)
    if (!grammar.accepts(value)) invalidProperty(key, value, grammar.wanted)
  }
}

/** The properties with values such as `1.5 days` spelled so that Spark can parse them. The same object if none needs it. */
export function inSparkSpelling(configuration: Configuration): Configuration {
  const respelled = Object.entries(configuration).flatMap(([key, value]) => {
    const grammar = GRAMMARS.get(key)
    if (!grammar || grammar.accepts(value)) return []
    const other = grammar.respell(value)
    return grammar.accepts(other) ? [[key, other]] : []
  })
  return respelled.length > 0 ? { ...configuration, ...Object.fromEntries(respelled) } : configuration
}
