import { checkOptions } from '@firnlake/model/arguments/checks'
import { MAINTENANCE_OPTIONS, type MaintenanceOptions } from '@firnlake/model/arguments/progress'
import { FirnlakeError, hasCode, throwIfAborted } from '@firnlake/model/errors'
import { restarting } from '@firnlake/model/storage/restarting'
import type { MetadataHealth, Restorable } from '../adapter/footprint.js'
import type { Format, TableAdapter } from '../adapter/table-adapter.js'
import { requireNoTransaction } from '../adapter/table-operations.js'
import { type ConsumerInfo, listConsumers } from '../changes/consumers.js'
import type { TableBytes } from '../clean-up/bytes-on-disk.js'
import { type Advice, adviceOn, type HealthWarning, type VacuumHealth, warningsOn } from './advice.js'
import { type FilesHealth, liveFiles } from './live-files.js'

/** Where a table's bytes are, what slows it, how far back it can be restored, and what to run. */
export interface TableHealth {
  readonly table: string
  readonly format: Format
  readonly bytes: TableBytes
  readonly files: FilesHealth
  readonly metadata: MetadataHealth
  /** `null` if it has no commit yet, or its current version lacks a file. */
  readonly restorable: Restorable | null
  /** `null` if it cannot be vacuumed through this handle. A warning then says why. */
  readonly vacuum: VacuumHealth | null
  readonly consumers: readonly ConsumerInfo[]
  /** Empty if the table needs nothing. */
  readonly advice: readonly Advice[]
  readonly warnings: readonly HealthWarning[]
}

/** Examines a table, and changes nothing. */
export async function tableHealth(table: TableAdapter, options: MaintenanceOptions): Promise<TableHealth> {
  checkOptions('health', options, MAINTENANCE_OPTIONS)
  requireNoTransaction(table.operations, 'health')
  const { signal, onProgress } = options
  throwIfAborted(signal)
  const description = await table.describe()
  const findings = await restarting(async () => ({
    description,
    ...(await table.footprint({ signal, onProgress })),
    files: await liveFiles(table, description.properties, signal),
    vacuum: await tryVacuum(table, { signal, onProgress }),
    consumers: await listConsumers(table),
    txnApplications: (await table.positions.txnVersions(undefined)).size,
  }))
  const { bytes, files, metadata, restorable, vacuum, consumers } = findings
  return {
    table: table.name,
    format: table.format,
    bytes,
    files,
    metadata,
    restorable,
    vacuum: vacuum instanceof Error ? null : vacuum,
    consumers,
    advice: adviceOn(findings),
    warnings: warningsOn(findings),
  }
}

async function tryVacuum(
  table: TableAdapter,
  { signal, onProgress }: MaintenanceOptions,
): Promise<VacuumHealth | Error> {
  try {
    const vacuum = await table.prepareVacuum('vacuum', {
      signal,
      // A report that changes nothing must not seem to be deleting.
      onProgress: (progress) =>
        onProgress?.(progress.step === 'deleting' ? { ...progress, step: 'checking' } : progress),
      dryRun: true,
    })
    const { expiredSnapshots, expiredRefs, deletedFiles, deletedBytes, keptFiles = [] } = await vacuum()
    return {
      snapshotsToExpire: expiredSnapshots.length,
      refsToExpire: expiredRefs,
      filesToDelete: deletedFiles.length,
      bytesToDelete: deletedBytes,
      keptFiles: keptFiles.length,
    }
  } catch (error) {
    if (!(error instanceof FirnlakeError) || hasCode(error, 'ABORTED', 'CATALOG_CLOSED')) throw error
    return error
  }
}
