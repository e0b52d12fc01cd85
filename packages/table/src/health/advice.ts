import { deltaSettings } from '@firnlake/delta/table/settings'
import { MS_IN } from '@firnlake/model/units'
import type { TableDescription } from '../adapter/description.js'
import type { Footprint } from '../adapter/footprint.js'
import type { ConsumerInfo } from '../changes/consumers.js'
import type { FilesHealth } from './live-files.js'

const MIB = 1024 * 1024
// Below these, a table that is being written would never be free of advice, and following it would gain little.
const MIN_SUPERSEDED_BYTES = 4 * MIB
const MIN_COMMITS = 100
/** From about this size, writing the metadata file takes longer than the rest of a small commit. */
const LARGE_METADATA_BYTES = 2 * MIB
/** From about this many, their versions are most of each snapshot. */
const MANY_TXN_APPLICATIONS = 20
const COPIES = { times: 20, leastBytes: 16 * MIB } as const

/** Something to run. Once it has been run, the table no longer gets this advice. */
export interface Advice {
  readonly kind:
    | 'small-files'
    | 'deletes'
    | 'manifests'
    | 'checkpoint'
    | 'thinning'
    | 'expiry'
    | 'unneeded-files'
    | 'superseded-metadata'
    | 'consumer-retention'
  readonly reason: string
  /** For a POSIX shell, without `--catalog`. */
  readonly command: string
}

/** Something that takes a decision, and that no one command mends. */
export interface HealthWarning {
  readonly kind:
    | 'missing-files'
    | 'cannot-vacuum'
    | 'kept-files'
    | 'large-metadata'
    | 'rewritten-files'
    | 'consumer-expired'
  readonly message: string
}

/** What a vacuum would remove now. */
export interface VacuumHealth {
  readonly snapshotsToExpire: number
  readonly refsToExpire: readonly string[]
  readonly filesToDelete: number
  readonly bytesToDelete: number
  /** Files that the table does not need, and that a vacuum would leave alone. Its dry run gives the reasons. */
  readonly keptFiles: number
}

/** All that is known of a table. */
export interface Findings extends Footprint {
  readonly description: TableDescription
  readonly files: FilesHealth
  /** Or the reason why there can be none. */
  readonly vacuum: VacuumHealth | Error
  readonly consumers: readonly ConsumerInfo[]
  readonly txnApplications: number
}

/** What to run, by the rules of `maintain`. */
export function adviceOn(findings: Findings): Advice[] {
  const { description, files, vacuum, undone } = findings
  const { manifestsToMerge = 0, commitsToCheckpoint = 0, commitsToThin = 0 } = undone
  const { thinnedBytesDue = 0, supersededBytes = 0 } = undone
  const table = shellWord(description.name)
  const advice: Advice[] = []
  const maintain = (kind: Advice['kind'], isNeeded: boolean, reason: string): void => {
    if (isNeeded) advice.push({ kind, reason, command: `firnlake maintain ${table}` })
  }
  const small = files.filesToRewrite - files.filesWithDeletes
  maintain(
    'small-files',
    small > 0,
    `Scans would be faster with ${count(small, 'data file')} rewritten nearer the target size.`,
  )
  maintain(
    'deletes',
    files.filesWithDeletes > 0,
    `Each scan applies deletes to ${count(files.filesWithDeletes, 'data file')}.`,
  )
  maintain(
    'manifests',
    manifestsToMerge > 0,
    `Planning a scan reads ${count(manifestsToMerge, 'manifest')}, where a few would do.`,
  )
  maintain(
    'checkpoint',
    commitsToCheckpoint >= MIN_COMMITS,
    `Opening the table replays ${count(commitsToCheckpoint, 'commit')} since its last checkpoint.`,
  )
  if (!(vacuum instanceof Error)) {
    const { snapshotsToExpire, refsToExpire, filesToDelete } = vacuum
    const expired = [
      ...(snapshotsToExpire > 0 ? [count(snapshotsToExpire, 'snapshot')] : []),
      ...refsToExpire.map((name) => `the ref ${name}`),
    ]
    maintain(
      'thinning',
      commitsToThin >= MIN_COMMITS,
      `A writer has left ${count(commitsToThin, 'commit')} to thin.`,
    )
    maintain('expiry', expired.length > 0, `Retention no longer covers ${expired.join(' or ')}.`)
    maintain('unneeded-files', filesToDelete > 0, `${count(filesToDelete, 'file')} can be deleted.`)
    maintain(
      'unneeded-files',
      filesToDelete === 0 && thinnedBytesDue > 0,
      'Files of thinned commits have waited out their grace period.',
    )
    maintain(
      'superseded-metadata',
      supersededBytes >= MIN_SUPERSEDED_BYTES,
      `Superseded metadata files take ${Math.round(supersededBytes / MIB)} MiB.`,
    )
  }
  return [...advice, ...retentionForConsumers(findings)]
}

/** Spark knows nothing of consumers on Delta Lake. It goes by the table's retention alone. */
function retentionForConsumers({ description: { name, format, properties }, consumers }: Findings): Advice[] {
  if (format !== 'delta' || consumers.length === 0) return []
  const limitMs = Math.max(...consumers.map(({ maxLagMs }) => maxLagMs))
  const tooShort = Object.entries({
    'delta.deletedFileRetentionDuration': deltaSettings.fileRetentionMs(properties),
    'delta.logRetentionDuration': deltaSettings.logRetentionMs(properties),
  }).filter(([, ms]) => ms < limitMs)
  if (tooShort.length === 0) return []
  const hours = (ms: number): string => `${Math.ceil(ms / MS_IN.hour)} hours`
  const settings = tooShort.map(([key]) => `'${key}' = 'interval ${hours(limitMs)}'`)
  const quoted = name.replace(/[^.]+/g, (part) =>
    /^[a-z_]\w*$/i.test(part) ? part : `\`${part.replaceAll('`', '``')}\``,
  )
  return [
    {
      kind: 'consumer-retention',
      reason: `Consumers may lag by ${hours(limitMs)}, but Spark's VACUUM and log clean-up keep only ${hours(Math.min(...tooShort.map(([, ms]) => ms)))}.`,
      command: `firnlake sql ${shellWord(`ALTER TABLE ${quoted} SET TBLPROPERTIES (${settings.join(', ')})`)}`,
    },
  ]
}

/** What is wrong, or slow, beyond what `maintain` mends. */
export function warningsOn(findings: Findings): HealthWarning[] {
  const { description, missingFiles, vacuum, metadata, consumers } = findings
  const warnings: HealthWarning[] = []
  if (missingFiles.length > 0) {
    const message = `The current version lacks ${count(missingFiles.length, 'file')}, such as ${missingFiles[0]}. Verify the table, and restore the files or an earlier version.`
    warnings.push({ kind: 'missing-files', message })
  }
  if (vacuum instanceof Error) warnings.push({ kind: 'cannot-vacuum', message: vacuum.message })
  else if (vacuum.keptFiles > 0) {
    const message = `A vacuum leaves alone ${count(vacuum.keptFiles, 'file')} that the table does not need. Its dry run says why.`
    warnings.push({ kind: 'kept-files', message })
  }
  if ((metadata.fileBytes ?? 0) >= LARGE_METADATA_BYTES) {
    const remedy =
      findings.txnApplications >= MANY_TXN_APPLICATIONS
        ? `Each repeats the versions of ${count(findings.txnApplications, 'txn application')}: drop those that are finished`
        : 'Send small writes through table.writer()'
    const message = `Each commit writes ${Math.round(metadata.fileBytes! / MIB)} MiB of metadata, which lists ${count(metadata.commits, 'snapshot')}. ${remedy}, or lower history.expire.max-snapshot-age-ms.`
    warnings.push({ kind: 'large-metadata', message })
  }
  if (isMostlyCopies(findings)) {
    const message = `Earlier versions take over ${COPIES.times} times the bytes of the live data. If that comes from small updates, each of which copies whole files, set delta.enableDeletionVectors to true. Every engine that reads the table must support them.`
    warnings.push({ kind: 'rewritten-files', message })
  }
  for (const { name } of consumers.filter(({ isExpired }) => isExpired)) {
    const message = `Consumer ${name} is past its limit, so clean-up no longer spares what it has yet to read. Run it now. If it raises SNAPSHOT_EXPIRED, start it again with: firnlake consumer reset ${shellWord(description.name)} ${shellWord(name)}`
    warnings.push({ kind: 'consumer-expired', message })
  }
  return warnings
}

/** Deletion vectors change a table's protocol, so a writer cannot choose them as it does merge-on-read on Iceberg. */
function isMostlyCopies({ description: { format, properties }, bytes }: Findings): boolean {
  const isLarge = bytes.history + bytes.thinned > Math.max(COPIES.times * bytes.data, COPIES.leastBytes)
  return isLarge && format === 'delta' && !deltaSettings.writesVectors(properties)
}

function count(number: number, noun: string): string {
  return `${number.toLocaleString('en-US')} ${noun}${number === 1 ? '' : 's'}`
}

function shellWord(text: string): string {
  if (/^[\w./][\w./-]*$/.test(text)) return text
  return /["$`\\!]/.test(text) ? `'${text.replaceAll("'", "'\\''")}'` : `"${text}"`
}
