import { invalidArgument, show } from '@firnlake/model/errors'
import {
  COLUMN_METRICS_PREFIX,
  invalidProperty,
  requirePortableCodecs,
  validateProperties,
} from '@firnlake/model/properties/table-properties'
import { idsByName } from '@firnlake/model/schema/columns'
import type { Schema } from '@firnlake/model/schema/types'

// Iceberg Java parses a property only when it needs it, so a value that it cannot parse fails every later scan or
// write. https://iceberg.apache.org/docs/latest/configuration/#table-properties

type Properties = Readonly<Record<string, string>>

/** Java answers for these names from the metadata itself, and never stores them. */
export const RESERVED_PROPERTIES: readonly string[] = [
  'uuid',
  'snapshot-count',
  'current-snapshot-id',
  'current-snapshot-summary',
  'current-snapshot-timestamp-ms',
  'current-schema',
  'default-partition-spec',
  'default-sort-order',
]

/** With a column's name after them, the properties of that column. */
export const COLUMN_PROPERTY_PREFIXES: readonly string[] = [
  COLUMN_METRICS_PREFIX,
  ...[
    'bloom-filter-enabled',
    'bloom-filter-fpp',
    'bloom-filter-ndv',
    'stats-enabled',
    'dict-encoding-enabled',
  ].map((setting) => `write.parquet.${setting}.column.`),
]

/** Gives what a value should have been, or `undefined` if it is fine. */
type Rule = (value: string) => string | undefined

const whole =
  (bits: 32 | 64, least: number): Rule =>
  (value) => {
    const most = 2n ** BigInt(bits - 1) - 1n
    const fits = /^[+-]?\d+$/.test(value) && BigInt(value) >= least && BigInt(value) <= most
    return fits ? undefined : `a whole number from ${least} to ${most}`
  }
const oneOf =
  (...choices: string[]): Rule =>
  (value) =>
    choices.includes(value.toLowerCase()) ? undefined : choices.join(' or ')
const probability: Rule = (value) =>
  /^[\d.e-]+$/i.test(value) && Number(value) > 0 && Number(value) < 1 ? undefined : 'a number between 0 and 1'
const metricsMode: Rule = (value) =>
  /^(none|counts|full)$/i.test(value) || !whole(32, 1)(/^truncate\((\d+)\)$/i.exec(value)?.[1] ?? '')
    ? undefined
    : 'none, counts, truncate(N) or full'
/** For values that `validateProperties` knows, but would also take with spaces around them. */
const unpadded: Rule = (value) => (value === value.trim() ? undefined : show(value.trim()))

/** By the pattern of a property's name. `write.delete.parquet.*` and the like are the settings for delete files. */
const RULES = Object.entries<Rule>({
  'commit.retry.(num-retries|min-wait-ms|max-wait-ms|total-timeout-ms)': whole(32, 0),
  'commit.status-check.num-retries': whole(32, 0),
  'commit.status-check.(min-wait-ms|max-wait-ms|total-timeout-ms)': whole(64, 0),
  'commit.manifest.min-count-to-merge': whole(32, 0),
  'commit.manifest.target-size-bytes': whole(64, 1),
  'commit.manifest-merge.enabled|gc.enabled|write.metadata.delete-after-commit.enabled': unpadded,
  'history.expire.(max-snapshot-age-ms|max-ref-age-ms)': whole(64, 0),
  'history.expire.min-snapshots-to-keep': whole(32, 1),
  'read.split.(target-size|metadata-target-size)': whole(64, 1),
  'read.split.open-file-cost': whole(64, 0),
  'read.split.planning-lookback|read.(parquet|orc).vectorization.batch-size': whole(32, 1),
  'read.(data|delete)-planning-mode': oneOf('auto', 'local', 'distributed'),
  'write(.delete)?.format.default': oneOf('parquet', 'avro', 'orc'),
  'write(.delete)?.target-file-size-bytes|write.spark.advisory-partition-size-bytes': whole(64, 1),
  'write(.delete|.update|.merge)?.distribution-mode': oneOf('none', 'hash', 'range'),
  'write.(delete|update|merge).(mode|isolation-level)': unpadded,
  'write.delete.granularity': oneOf('file', 'partition'),
  'write(.delete)?.parquet.(row-group-size-bytes|page-size-bytes|page-row-limit|dict-size-bytes)': whole(
    32,
    1,
  ),
  'write(.delete)?.parquet.row-group-check-(min|max)-record-count': whole(32, 1),
  'write(.delete)?.parquet.page-version': oneOf('v1', 'v2'),
  'write.parquet.(bloom-filter-max-bytes|variant-inference-buffer-size)': whole(32, 1),
  'write.parquet.bloom-filter-ndv.column.[^]+': whole(64, 1),
  'write.parquet.bloom-filter-fpp.column.[^]+|write.orc.bloom.filter.fpp': probability,
  'write((.delete)?.avro|.manifest).compression-codec': oneOf('gzip', 'zstd', 'snappy', 'uncompressed'),
  'write((.delete)?.(parquet|avro)|.manifest).compression-level': whole(32, -(2 ** 17)),
  'write(.delete)?.orc.(stripe|block)-size-bytes': whole(64, 1),
  'write(.delete)?.orc.vectorized.batch-size': whole(32, 1),
  'write(.delete)?.orc.compression-codec': oneOf('zlib', 'zstd', 'snappy', 'lz4', 'lzo', 'none'),
  'write(.delete)?.orc.compression-strategy': oneOf('speed', 'compression'),
  'write.metadata.compression-codec': oneOf('none', 'gzip'),
  'write.metadata.(previous-versions-max|metrics.max-inferred-column-defaults)': whole(32, 0),
  'write.metadata.metrics.(default|column.[^]+)': metricsMode,
  'write.summary.partition-limit': whole(32, 0),
}).map(([names, rule]) => ({ names: new RegExp(`^(${names.replaceAll('.', '\\.')})$`), rule }))

/**
 * Refuses properties that we or Iceberg Java could not use. A setting that moves to its column's new name is not
 * judged, so that one which another engine left invalid does not stop the rename.
 */
export function validateNewProperties(
  properties: Properties,
  schema: Schema | undefined,
  old: Properties = {},
): void {
  const added = Object.entries(properties).filter(([key, value]) => {
    const prefix = COLUMN_PROPERTY_PREFIXES.find((each) => key.startsWith(each))
    return !prefix || !Object.entries(old).some((each) => each[0].startsWith(prefix) && each[1] === value)
  })
  validateProperties(Object.fromEntries(added))
  requirePortableCodecs(properties)
  for (const [key, value] of added) {
    if (RESERVED_PROPERTIES.includes(key))
      throw invalidArgument(`Iceberg reserves the name ${show(key)}. Give the property another.`)
    const wanted = RULES.find(({ names }) => names.test(key))?.rule(value)
    if (wanted) invalidProperty(key, value, wanted)
  }
  for (const key of Object.keys(properties)) {
    const column = key.slice(COLUMN_METRICS_PREFIX.length)
    if (
      schema &&
      key.startsWith(COLUMN_METRICS_PREFIX) &&
      !Object.hasOwn(old, key) &&
      !idsByName(schema).has(column)
    )
      throw invalidArgument(
        `The table property ${key} names no column, so Spark would refuse any change to the table's properties. Correct the name, or add the column first.`,
      )
  }
}
