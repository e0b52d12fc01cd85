import type { Catalog } from '@firnlake/catalog/api/catalog'
import { readManifestList } from '@firnlake/format/manifest/manifest-list'
import { readManifest } from '@firnlake/format/manifest/manifest-reader'
import { isEncrypted, requireEncrypted } from '@firnlake/format/metadata/encryption'
import type { TableState } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { ERASED_PROPERTY, erasedMs, fenceOf, partitioningOf } from '@firnlake/format/metadata/table-metadata'
import { walkSnapshots } from '@firnlake/format/snapshot/reachable-files'
import { type Attempt, type Change, type Operation, updatesOf } from '@firnlake/format/update/operation'
import { TableDraft } from '@firnlake/format/update/table-draft'
import { requireUnusedSpecs } from '@firnlake/format/update/validate-updates'
import { hasCode } from '@firnlake/model/errors'
import { newUuid } from '@firnlake/model/runtime'
import { isLocal } from '@firnlake/model/storage/location'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import { type Confinement, foldersOf, liesIn } from '../access/confinement.js'
import { badRequest, forbidden, outdated } from '../protocol/refusal.js'
import { resolveUpdates } from '../protocol/resolve-updates.js'
import { requireNothingErased } from './erased-files.js'
import { filesNamedBy, requireOwnLocation } from './own-location.js'

/** What a client's commit needs of the server. */
interface CommitContext {
  readonly catalog: Catalog
  readonly confinement: Confinement
}

/** A client's commit as an operation, so that it passes through the same loop as the library's own. */
export class ClientCommit implements Operation {
  /** Other engines do not flush what they write to a local disk, so the commit does that before it is acknowledged. */
  readonly files: StagedFiles
  readonly #service: CommitContext
  readonly #request: Change
  readonly #fence: string | undefined
  /** The new snapshots whose files an earlier attempt has found sound. */
  readonly #inspected = new Set<bigint>()

  /** @param fence The table's vacuum fence as the client saw it, if the client is firnlake. */
  constructor(service: CommitContext, request: Change, fence?: string) {
    this.files = new StagedFiles(service.catalog.storage)
    this.#service = service
    this.#request = request
    this.#fence = fence
  }

  async plan(table: TableState, { timestampMs }: Pick<Attempt, 'timestampMs'>): Promise<Change> {
    if (this.#fence !== undefined && this.#fence !== String(fenceOf(table.metadata)))
      throw outdated(`A vacuum of ${table.name} has begun since it was loaded. Load the table and try again.`)
    const { requirements } = this.#request
    const start = await TableDraft.of(table, timestampMs).apply({ requirements, updates: [] })
    const updates = await resolveUpdates(table, this.#request.updates)
    // A new table gets its UUID here, and so does a version 1 table that was written without one.
    const isWritten = updates.length > 0 || table.metadataLocation === ''
    if (isWritten && !table.metadata.tableUuid && !updates.some(({ action }) => action === 'assign-uuid'))
      updates.push({ action: 'assign-uuid', uuid: newUuid(this.#service.catalog.runtime) })
    for (const { location } of updatesOf(updates, 'set-location'))
      this.#service.confinement.require(location, 'table folder')
    const draft = await start.apply({ requirements: [], updates })

    await this.#checkPlaces(draft)
    // The commit loop checks this too, but with storage that is not confined to the warehouse.
    await requireUnusedSpecs(this.#service.confinement.storage, draft, updates)
    for (const snapshot of draft.addedSnapshots) {
      requireEncrypted(draft, snapshot)
      await requireNothingErased(this.#service.confinement.storage, draft, snapshot)
      await this.#inspect(snapshot, draft)
    }
    await this.#inspectReplaced(draft)
    await requireOwnLocation(this.#service.confinement, draft)
    return { requirements, updates }
  }

  async #checkPlaces({ name, base, metadata, updates }: TableDraft): Promise<void> {
    const { confinement } = this.#service
    confinement.requireTable(metadata)
    const [had, has] = [foldersOf(base.metadata), foldersOf(metadata)]
    await confinement.requireUnclaimed(
      name,
      has.filter((folder) => !had.includes(folder)),
    )
    for (const file of updates.flatMap(filesNamedBy)) {
      if (!liesIn(confinement.require(file, 'file'), [...had, ...has]))
        throw forbidden(
          `The file ${file} is not in a folder of ${name}. Write it under ${metadata.location}.`,
        )
    }
  }

  /** A snapshot that is replaced cannot be had back, so all its local files must be there. */
  async #inspectReplaced(draft: TableDraft): Promise<void> {
    const { base, metadata, replacedSnapshots } = draft
    if (replacedSnapshots.size === 0) return
    // The property is how writers and consumers learn that the snapshots in their hands are out of date.
    if (erasedMs(metadata) <= erasedMs(base.metadata))
      throw badRequest(`A commit with replace-snapshots must also raise the property ${ERASED_PROPERTY}.`)
    const { confinement } = this.#service
    const seen = new Set<string>()
    for (const snapshot of replacedSnapshots.values()) requireEncrypted(draft, snapshot)
    await walkSnapshots(confinement.storage, metadata, [...replacedSnapshots.values()], {
      onError: refuseUnreadable,
      async onManifest(_, entries, snapshot) {
        for (const {
          status,
          file: { path },
        } of entries)
          if (
            status !== 'deleted' &&
            seen.size < seen.add(path).size &&
            isLocal(path) &&
            confinement.allows(path)
          )
            await confinement.storage.stat(path).catch((error) => refuseUnreadable(error, snapshot))
      },
    })
  }

  /** Refuses a snapshot whose new manifests or local files cannot be read. Data files outside the warehouse may be listed, but are never touched. */
  async #inspect(snapshot: Snapshot, { metadata, history }: TableDraft): Promise<void> {
    const { snapshotId, parentId, manifestList } = snapshot
    if (isEncrypted(snapshot) || this.#inspected.has(snapshotId)) return
    const { confinement } = this.#service
    const { storage } = confinement
    const parent = parentId === undefined ? undefined : await history.snapshot(parentId)
    // Manifests that the parent has too are not read again. If the parent cannot be read, all of them are.
    const inherited = parent && (await readManifestList(storage, parent).catch(() => undefined))
    const known = new Set(inherited?.map(({ path }) => path))
    const knowsInherited = parentId === undefined || inherited !== undefined
    let addedFiles = 0
    try {
      const manifests = await readManifestList(storage, snapshot)
      this.files.borrow(manifestList!)
      for (const manifest of manifests) {
        const partitioning = partitioningOf(metadata, manifest.specId)
        if (known.has(manifest.path)) continue
        const entries = await readManifest(storage, manifest, partitioning)
        this.files.borrow(manifest.path)
        for (const { status, file, snapshotId: addedBy } of entries) {
          if (status !== 'added') continue
          if (knowsInherited || addedBy === snapshotId) addedFiles++
          if (!isLocal(file.path) || !confinement.allows(file.path)) continue
          await storage.stat(file.path)
          this.files.borrow(file.path)
        }
      }
    } catch (error) {
      refuseUnreadable(error, snapshot)
    }
    checkAdditions(snapshot, addedFiles)
    this.#inspected.add(snapshotId)
  }
}

function refuseUnreadable(error: unknown, { snapshotId }: Snapshot): never {
  if (!hasCode(error, 'FILE_NOT_FOUND', 'CORRUPT_MANIFEST', 'CORRUPT_METADATA')) throw error
  throw badRequest(`Snapshot ${snapshotId} cannot be read, so it was not committed. ${error.message}`)
}

/**
 * Refuses a snapshot that lacks files which its writer meant to add. Had it also removed the files that they
 * replace, their rows would be gone without an error. Totals are not compared: they inherit older mistakes.
 */
function checkAdditions({ snapshotId, summary = {} }: Snapshot, addedFiles: number): void {
  // One sum, since some releases of DuckDB count delete files as data files.
  const claimed = Number(summary['added-data-files'] ?? 0) + Number(summary['added-delete-files'] ?? 0)
  if (claimed > addedFiles)
    throw badRequest(
      `Snapshot ${snapshotId} was not committed: its manifests add ${addedFiles} of the ${claimed} new files in its summary. ` +
        'Run the statement again. Iceberg Java before 1.4.3 can drop files when it retries a commit.',
    )
}
