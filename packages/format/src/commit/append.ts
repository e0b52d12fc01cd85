import { groupBy } from '../collections.js'
import { FirnlakeError, show } from '../errors.js'
import { atSequenceNumber, type NewEntry, type NewManifest } from '../manifest/manifest-writer.js'
import type { ContentFile } from '../manifest/model.js'
import type { TableState } from '../metadata/history.js'
import { MAIN_BRANCH, type Snapshot } from '../metadata/snapshot.js'
import type { Runtime } from '../runtime.js'
import type { StagedFiles } from '../storage/staged-files.js'
import { mergeManifests } from './merge-manifests.js'
import { moveBranch, type Operation } from './operation.js'
import { inheritedManifests, nextSequenceNumber, SnapshotWriter } from './snapshot-writer.js'
import { summarizeAdded, withTotals } from './summary.js'

// Keeps each manifest near its target size, and small enough for its partition summary to prune.
const MAX_ENTRIES_PER_MANIFEST = 20_000

/** What `prepareAppend` needs besides the data files. */
export interface AppendContext {
  /** The set that the data files were written through. Their manifests join it. */
  readonly files: StagedFiles
  readonly runtime: Runtime
  readonly branch?: string
  /** The caller's own members for the snapshot summary. */
  readonly summary?: Readonly<Record<string, string>>
}

/** An operation that makes one snapshot, whose id is known beforehand. */
export interface SnapshotOperation extends Operation {
  readonly snapshotId: bigint
}

/**
 * Writes the manifests for data files, and returns the operation that adds them to the table.
 * It conflicts with nothing: each attempt only writes a manifest list on top of what has landed.
 */
export async function prepareAppend(
  start: TableState,
  dataFiles: readonly ContentFile[],
  { files, runtime, branch = MAIN_BRANCH, summary: custom }: AppendContext,
): Promise<SnapshotOperation> {
  const writer = new SnapshotWriter(runtime)
  const { snapshotId } = writer
  const added: NewManifest[] = []
  for (const sameSpec of groupBy(dataFiles, ({ specId }) => specId).values()) {
    for (let from = 0; from < sameSpec.length; from += MAX_ENTRIES_PER_MANIFEST) {
      const entries = sameSpec
        .slice(from, from + MAX_ENTRIES_PER_MANIFEST)
        .map((file): NewEntry => ({ status: 'added', snapshotId, file }))
      added.push(await writer.writeManifest(start.metadata, entries, files))
    }
  }
  const summary = { ...custom, operation: 'append', ...summarizeAdded(dataFiles), 'engine-name': 'firnlake' }

  return {
    snapshotId,
    files,
    sharesSwap: true,
    async plan(table, attempt) {
      const { metadata } = table
      const parent = await branchHead(table, branch)
      const inherited = await inheritedManifests(files.storage, metadata, parent)
      const manifests = [
        ...added.map((manifest) => atSequenceNumber(manifest, nextSequenceNumber(metadata))),
        ...(await mergeManifests(metadata, inherited, writer, attempt.files)),
      ]
      const content = { parent, manifests, summary: withTotals(summary, parent) }
      const snapshot = await writer.writeSnapshot(metadata, content, attempt)
      const move = await moveBranch(table, branch, snapshotId)
      return {
        updates: [{ action: 'add-snapshot', snapshot }, ...move.updates],
        requirements: [{ type: 'assert-table-uuid', uuid: start.metadata.tableUuid }, ...move.requirements],
      }
    },
  }
}

/** The snapshot that a commit to the branch builds on. Only main may be written before it exists. */
export async function branchHead(table: TableState, branch: string): Promise<Snapshot | undefined> {
  const ref = await table.history.ref(branch)
  if (!ref && branch === MAIN_BRANCH) return undefined
  if (ref?.type !== 'branch') {
    const problem = ref ? 'is a tag, which cannot be written to' : 'does not exist'
    throw new FirnlakeError(
      ref ? 'INVALID_ARGUMENT' : 'REF_NOT_FOUND',
      `The ref ${show(branch)} of ${table.name} ${problem}. Create a branch first.`,
      { table: table.name },
    )
  }
  const head = await table.history.snapshot(ref.snapshotId)
  if (head) return head
  throw new FirnlakeError(
    'CORRUPT_METADATA',
    `The branch ${show(branch)} of ${table.name} points at snapshot ${ref.snapshotId}, which does not exist. Point it at one that does.`,
    { table: table.name, snapshotId: ref.snapshotId },
  )
}
