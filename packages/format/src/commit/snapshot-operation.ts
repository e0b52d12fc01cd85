import { atSequenceNumber, type NewEntry } from '../manifest/manifest-writer.js'
import type { ContentFile, ListedFile } from '../manifest/model.js'
import type { TableState } from '../metadata/history.js'
import { MAIN_BRANCH } from '../metadata/snapshot.js'
import type { Runtime } from '../runtime.js'
import type { StagedFiles } from '../storage/staged-files.js'
import { mergeManifests } from './merge-manifests.js'
import { branchHead, type Change, joinChanges, moveBranch, type Operation } from './operation.js'
import { removeFiles } from './remove-files.js'
import { inheritedManifests, nextSequenceNumber, SnapshotWriter } from './snapshot-writer.js'
import { summarizeChange, withTotals } from './summary.js'
import { TableDraft } from './table-draft.js'
import { hasTxnVersions, syncTxnProperties, withTxnVersions } from './txn-versions.js'

/** What `prepareSnapshot` needs besides the files to add. */
export interface SnapshotContext {
  /** The set that the files were written through. Their manifests join it. */
  readonly files: StagedFiles
  readonly runtime: Runtime
  readonly branch?: string
  readonly removed?: readonly ListedFile[]
  /** The caller's own members for the snapshot summary. They take the place of computed ones. */
  readonly summary?: Readonly<Record<string, string>>
}

/** An operation that makes one snapshot, whose id is known beforehand. */
export interface SnapshotOperation extends Operation {
  readonly snapshotId: bigint
}

/**
 * Writes the manifests for new data and delete files, and returns the operation that makes a snapshot of
 * them on top of whatever has landed. Whether that is still right is for the caller to check.
 */
export async function prepareSnapshot(
  start: TableState,
  addedFiles: readonly ContentFile[],
  { files, runtime, branch = MAIN_BRANCH, removed = [], summary: custom }: SnapshotContext,
): Promise<SnapshotOperation> {
  const writer = new SnapshotWriter(runtime)
  const { snapshotId } = writer
  const entries = addedFiles.map((file): NewEntry => ({ status: 'added', snapshotId, file }))
  const added = await writer.writeManifests(start.metadata, entries, files)
  const summary = {
    ...summarizeChange(
      addedFiles,
      removed.map(({ file }) => file),
    ),
    ...custom,
  }

  return {
    snapshotId,
    files,
    sharesSwap: summary.operation === 'append',
    async plan(table, attempt) {
      const { metadata } = table
      const parent = await branchHead(table, branch)
      const inherited = await inheritedManifests(files.storage, metadata, parent)
      const { rewritten, untouched } = await removeFiles(table, inherited, removed, writer, attempt.files)
      const manifests = [
        ...added.map((manifest) => atSequenceNumber(manifest, nextSequenceNumber(metadata))),
        ...rewritten,
        ...(await mergeManifests(metadata, untouched, writer, attempt.files)),
      ]
      const carried = await withTxnVersions(summary, table, parent)
      const content = { parent, manifests, summary: withTotals(carried, parent) }
      const snapshot = await writer.writeSnapshot(metadata, content, attempt)
      const move = await moveBranch(table, branch, snapshotId)
      const change: Change = {
        updates: [{ action: 'add-snapshot', snapshot }, ...move.updates],
        requirements: [{ type: 'assert-table-uuid', uuid: start.metadata.tableUuid }, ...move.requirements],
      }
      if (branch !== MAIN_BRANCH || ![carried, metadata.properties].some(hasTxnVersions)) return change
      const after = await TableDraft.of(table, attempt.timestampMs).apply(change)
      return joinChanges(change, await syncTxnProperties.plan(after, attempt))
    },
  }
}
