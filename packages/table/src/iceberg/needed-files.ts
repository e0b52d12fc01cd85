import { requireRecordedSize } from '@firnlake/data/read/check-file'
import { memoryHistory, type TableState } from '@firnlake/format/metadata/history'
import {
  type MetadataFile,
  type ParsedMetadata,
  parseMetadataFile,
} from '@firnlake/format/metadata/metadata-file'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { statisticsFiles } from '@firnlake/format/metadata/statistics-files'
import { reachableFiles, walkSnapshots } from '@firnlake/format/snapshot/reachable-files'
import { correctTimes } from '@firnlake/format/update/correct-future-times'
import { nextMetadataFile } from '@firnlake/format/update/next-metadata'
import type { Operation } from '@firnlake/format/update/operation'
import { TableDraft } from '@firnlake/format/update/table-draft'
import { type MaintenanceOptions, ticker } from '@firnlake/model/arguments/progress'
import { sharingThread } from '@firnlake/model/concurrency'
import { hasCode, ignoring } from '@firnlake/model/errors'
import { canonicalLocation } from '@firnlake/model/storage/location'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'
import type { IcebergAdapter } from './iceberg-adapter.js'

/** A version of a table, read from its metadata file and not from the index. */
export interface Version extends ParsedMetadata {
  readonly location: string
  readonly file: MetadataFile
}

/** The latest version, both as its metadata file has it and as the catalog's index does. */
export interface WholeTable extends Version {
  readonly state: TableState
}

/** A clean-up reads the latest file several times, and parsing one of 5,000 snapshots holds the thread for long. */
const readFrom = new WeakMap<MetadataFile, { readonly bytes: Uint8Array; readonly version: Version }>()
let lastRead: WeakRef<MetadataFile> | undefined

/** Reads a metadata file whole. */
export async function readWholeFile(storage: Storage, location: string): Promise<Version> {
  const bytes = await storage.read(location)
  const lastFile = lastRead?.deref()
  const last = lastFile && readFrom.get(lastFile)
  if (last?.version.location === location && Buffer.compare(last.bytes, bytes) === 0) return last.version
  const parsed = await sharingThread(() => parseMetadataFile(bytes, location))
  const version = { ...parsed, location, file: await sharingThread(() => parsed.toFile()) }
  lastRead = new WeakRef(version.file)
  readFrom.set(version.file, { bytes, version })
  return sharingThread(() => version)
}

/** Like `readWholeFile`, for a file that may be gone or half written. */
export function readVersion(storage: Storage, location: string): Promise<Version | undefined> {
  return readWholeFile(storage, location).catch(ignoring('FILE_NOT_FOUND', 'CORRUPT_METADATA'))
}

/** Reads the latest metadata file whole. */
export function readWholeTable(table: IcebergAdapter): Promise<WholeTable> {
  return table.withLatest(
    async (state) => ({ ...(await readWholeFile(table.operations.storage, state.metadataLocation)), state }),
    (error) => hasCode(error, 'FILE_NOT_FOUND'),
  )
}

/** What an operation that writes no file would make of a version. */
export async function dryRun(
  { operations }: IcebergAdapter,
  { state, history }: WholeTable,
  operation: Operation,
): Promise<TableDraft> {
  const attempt = { timestampMs: operations.runtime.now(), files: new StagedFiles(operations.storage) }
  const table = { ...state, history: memoryHistory(history) }
  const correction = await correctTimes(table, operations.storage, attempt.timestampMs)
  const draft = await TableDraft.of(table, attempt.timestampMs).apply(correction)
  return draft.apply(await operation.plan(draft, attempt))
}

/**
 * Every file that the latest version needs, or would after an operation, by `canonicalLocation`. A file that
 * cannot be read is an error, since what it lists would look unneeded, unless its snapshot has just gone.
 */
export async function neededFiles(
  table: IcebergAdapter,
  options: MaintenanceOptions,
  planned?: Operation,
): Promise<Set<string>> {
  for (;;) {
    const whole = await readWholeTable(table)
    const { state, metadata, history } = whole
    const draft = planned && (await dryRun(table, whole, planned))
    const file = draft?.updates.length
      ? (await sharingThread(() => nextMetadataFile(whole.file, draft))).file
      : whole.file
    const snapshots = history.snapshots.filter(({ snapshotId }) => !draft?.removedSnapshots.has(snapshotId))
    let failed: Snapshot | undefined
    try {
      const needed = await reachableFiles(table.operations.storage, metadata, snapshots, {
        signal: options.signal,
        onSnapshot: ticker(options, 'reading snapshots', snapshots.length),
        onError(error, snapshot) {
          failed = snapshot
          throw error
        },
      })
      for (const path of [
        state.metadataLocation,
        ...file.metadataLog.locations(),
        ...statisticsFiles(file),
      ]) {
        needed.add(canonicalLocation(path))
      }
      return needed
    } catch (error) {
      if (!failed || (await stillHas(await table.load(), failed))) throw error
    }
  }
}

/** False once a snapshot has expired, or an erasure has replaced it under the same id. Its files may then be gone. */
export async function stillHas({ history }: TableState, snapshot: Snapshot): Promise<boolean> {
  const now = await history.snapshot(snapshot.snapshotId)
  return now !== undefined && now.manifestList === snapshot.manifestList
}

/** A damaged head is mended by rolling back, so the snapshots before it must not be expired. */
export async function requireReadableHeads(
  table: IcebergAdapter,
  { metadata, history }: WholeTable,
  signal: AbortSignal | undefined,
): Promise<void> {
  const ids = new Set(
    Array.from(history.refs.values(), ({ type, snapshotId }) => type === 'branch' && snapshotId),
  )
  const { storage } = table.operations
  const retained = new Set(history.snapshots.map(({ snapshotId }) => snapshotId))
  for (const head of history.snapshots.filter(({ snapshotId }) => ids.has(snapshotId))) {
    await walkSnapshots(storage, metadata, [head], {
      signal,
      async onManifest(_, entries) {
        // Only files that a retained snapshot added are checked, since no rollback could avoid an older one.
        for (const { status, snapshotId, file } of entries)
          if (status !== 'deleted' && retained.has(snapshotId)) await requireRecordedSize(storage, file)
      },
    }).catch(async (error) => {
      if (await stillHas(await table.load(), head)) throw error
    })
  }
}
