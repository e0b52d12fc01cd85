import type { TableState } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { ERASED_PROPERTY, erasedMs, fenceOf } from '@firnlake/format/metadata/table-metadata'
import { type FileEdit, HistoryRewriter, type RetainedFile } from '@firnlake/format/snapshot/history-rewriter'
import type { Attempt, Change } from '@firnlake/format/update/operation'
import { inSequence } from '@firnlake/format/update/table-draft'
import { type MaintenanceOptions, ticker } from '@firnlake/model/arguments/progress'
import { FirnlakeError, throwIfAborted, unlessMissing } from '@firnlake/model/errors'
import { withoutBounds } from '@firnlake/model/files/content-file'
import type { ManifestEntry } from '@firnlake/model/files/manifest-entry'
import type { Runtime } from '@firnlake/model/runtime'
import { canonicalLocation } from '@firnlake/model/storage/location'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'
import { FENCE, nextFence, requireUnfenced } from '@firnlake/model/storage/vacuum-fence'
import { consumersOf } from '../consumers/consumer-records.js'
import { requireGcEnabled } from '../expiry/expire-snapshots.js'
import { needsRedacting, recounted, redacted } from './erased-summary.js'
import { applying, replaceHeads, replaceInPlace } from './swap-history.js'

/** What is erased. The caller knows, as it can read rows. */
export interface ErasureRules {
  /** Judges files that are seen for the first time. */
  judge(fresh: readonly RetainedFile[], retained: ReadonlyMap<string, RetainedFile>): Promise<void>
  readonly replacementOf: FileEdit
  redact(text: string): string
}

/** Where an erasure writes, and how its catalog takes the result. */
interface ErasureContext extends MaintenanceOptions {
  readonly files: StagedFiles
  readonly runtime: Runtime
  /** Whether the catalog can replace snapshots. Otherwise those that no ref points at are dropped. */
  readonly isInPlace: boolean
}

/** Erases from a table's snapshots. It remembers its work, so after a lost race it has only the new snapshots to do. */
export class HistoryEraser {
  /** The snapshots that have something to erase, as they were. */
  readonly snapshots: Snapshot[] = []
  /** The files that it takes out of them, by `canonicalLocation`. */
  readonly obsolete: Set<string> = new Set()
  readonly #start: TableState
  readonly #rules: ErasureRules
  readonly #context: ErasureContext
  readonly #rewriter: HistoryRewriter
  readonly #seen = new Set<bigint>()
  readonly #rewritten = new Map<Snapshot, Snapshot>()

  constructor(start: TableState, rules: ErasureRules, context: ErasureContext) {
    this.#start = start
    this.#rules = rules
    this.#context = context
    this.#rewriter = new HistoryRewriter(start.metadata, context.files, context.runtime, rules.replacementOf)
  }

  /** Finds what there is to erase from the snapshots that it has not seen yet. It writes nothing. */
  async survey(table: TableState): Promise<void> {
    await this.#requireAsAtStart(table)
    const { currentSnapshotId } = table.metadata
    const all = [
      ...(await heldSnapshots(this.#context.files.storage, table)),
      ...(await table.history.snapshots()),
    ]
    const fresh = all.filter(({ snapshotId }) => this.#seen.size < this.#seen.add(snapshotId).size)
    // A file's rows keep the ids that they have in the first snapshot to list it, so the current one goes first.
    const inOrder = [
      ...fresh,
      ...fresh.filter(({ snapshotId }) => snapshotId === currentSnapshotId),
    ].reverse()
    const files = await this.#rewriter.survey(inOrder, this.#context)
    await this.#rules.judge(files, this.#rewriter.retained)

    const paths = files.flatMap(({ file }) => (this.#rules.replacementOf(file) ? file.path : []))
    for (const path of paths) this.obsolete.add(canonicalLocation(path))
    for (const snapshot of fresh) {
      throwIfAborted(this.#context.signal)
      const { manifestList } = snapshot
      const manifests = await this.#rewriter.editedManifests(snapshot)
      if (manifests.length > 0 && manifestList) manifests.push(manifestList)
      for (const path of manifests) this.obsolete.add(canonicalLocation(path))
      if (manifests.length > 0 || needsRedacting(snapshot, this.#rules.redact)) this.snapshots.push(snapshot)
    }
  }

  /** The snapshots that the table loses. */
  async dropped({ history }: TableState): Promise<Snapshot[]> {
    const heads = new Set(Array.from((await history.refs()).values(), ({ snapshotId }) => snapshotId))
    return this.#context.isInPlace ? [] : this.snapshots.filter(({ snapshotId }) => !heads.has(snapshotId))
  }

  /** Writes the new files ahead of the commit, which then holds up no other writer. */
  async write(table: TableState): Promise<void> {
    const dropped = new Set(await this.dropped(table))
    const tick = ticker(this.#context, 'rewriting', this.snapshots.length - dropped.size)
    for (const snapshot of this.snapshots.filter((each) => !dropped.has(each))) {
      await this.#rewrite(snapshot)
      tick()
    }
  }

  /** The change to a table that has just been surveyed. `summary` is for the snapshots that it adds. */
  async plan(
    table: TableState,
    attempt: Attempt,
    summary: Readonly<Record<string, string>>,
  ): Promise<Change> {
    const { files, runtime, isInPlace } = this.#context
    const steps = await (isInPlace ? replaceInPlace : replaceHeads)(table, {
      runtime,
      snapshots: this.snapshots,
      summary: redacted(summary, this.#rules.redact)!,
      rewrite: (snapshot) => this.#rewrite(snapshot),
      tombstones: (snapshot) => this.#tombstones(snapshot),
    })
    // Over REST, only the fence stops a commit that was planned before this one.
    const updates = {
      [ERASED_PROPERTY]: String(Math.max(attempt.timestampMs, erasedMs(table.metadata) + 1)),
      [FENCE]: String(nextFence(fenceOf(table.metadata), [])),
    }
    return inSequence([...steps, applying({ action: 'set-properties', updates })], files.storage).plan(
      table,
      attempt,
    )
  }

  async #rewrite(snapshot: Snapshot): Promise<Snapshot> {
    const known = this.#rewritten.get(snapshot)
    if (known) return known
    throwIfAborted(this.#context.signal)
    const { manifests, changes } = await this.#rewriter.rewriteManifests(snapshot)
    const listed = changes.length > 0 ? await this.#rewriter.withManifests(snapshot, manifests) : snapshot
    const rewritten = { ...listed, summary: redacted(recounted(snapshot, changes), this.#rules.redact) }
    this.#rewritten.set(snapshot, rewritten)
    return rewritten
  }

  /** A partition that has lost all its rows gets none, since its values are theirs. */
  async #tombstones(snapshot: Snapshot): Promise<ManifestEntry[]> {
    const { changes } = await this.#rewriter.rewriteManifests(snapshot)
    return changes
      .filter(({ status, file }) => status !== 'deleted' && file.content === 'data')
      .filter(
        ({ file, after }) =>
          (after || file.partition.length === 0) && this.#rules.redact(file.path) === file.path,
      )
      .map((entry) => ({ ...entry, file: withoutBounds(entry.file) }))
  }

  /** Raises `COMMIT_CONFLICT` if the work so far may no longer suit the table. */
  async #requireAsAtStart({ name, metadata }: TableState): Promise<void> {
    const start = this.#start.metadata
    requireGcEnabled(name, metadata.properties)
    await requireUnfenced(name, this.#context.files, { atStart: fenceOf(start), now: fenceOf(metadata) })
    const [then, now] = [start, metadata].map((each) =>
      [
        erasedMs(each),
        each.formatVersion,
        each.currentSchemaId,
        each.schemas.length,
        each.partitionSpecs.length,
      ].join(),
    )
    if (then === now) return
    throw new FirnlakeError(
      'COMMIT_CONFLICT',
      `Another commit changed the definition of ${name} or erased rows of it, and this erasure changed nothing. Run it again.`,
      { table: name },
    )
  }
}

/** The thinned snapshots that consumers are at, as far as their files are still there. */
export async function heldSnapshots(storage: Storage, table: TableState): Promise<Snapshot[]> {
  const held: Snapshot[] = []
  for (const { thinned } of consumersOf(table))
    if (thinned?.manifestList && (await storage.stat(thinned.manifestList).catch(unlessMissing)))
      held.push(thinned)
  return held
}
