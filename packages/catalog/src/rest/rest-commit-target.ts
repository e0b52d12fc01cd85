import type { TableState } from '@firnlake/format/metadata/history'
import { requireUnshadowedColumns } from '@firnlake/format/metadata/partition-names'
import { erasedMs, fenceOf } from '@firnlake/format/metadata/table-metadata'
import { applyToMetadata } from '@firnlake/format/update/apply-update'
import type { TableDraft } from '@firnlake/format/update/table-draft'
import { hasCode } from '@firnlake/model/errors'
import type { Runtime } from '@firnlake/model/runtime'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'
import type { TableName } from '../api/names.js'
import type { CommitTarget, SwapOutcome } from '../commit/commit-target.js'
import { commitToJson } from './change-json.js'
import type { RestClient } from './rest-client.js'
import type { RestTable, RestTables } from './rest-tables.js'
import { identifierOf } from './routes.js'

/** Sends the vacuum fence that each table had when the commit was planned. The protocol cannot check that, but firnlake's server does. */
export const FENCE_HEADER = 'firnlake-fences'
/** In the configuration of firnlake's server, which renames a partition field that is in a column's way. The protocol cannot ask for that. */
export const RENAMES_PROPERTY = 'firnlake.renames-partition-fields'
/** In the configuration of firnlake's server, which takes the update `replace-snapshots`. */
export const REPLACES_PROPERTY = 'firnlake.replaces-snapshots'

const SETTLE_ATTEMPTS = 4
/** How often in a row a commit is tried again after a refusal that may or may not be a race. */
const MAX_REFUSALS = 20

/** The parts of a REST catalog that its commits share. */
export interface RestContext {
  readonly client: RestClient
  readonly tables: RestTables
  readonly storage: Storage
  readonly runtime: Runtime
}

/** A 409, which should mean that a requirement failed. Its cause has the server's words. */
class Conflict extends Error {}

/** What reloading the tables shows of a commit. The last three leave its outcome open: a table changed, none did, or a load failed. */
type Evidence = 'landed' | 'lost' | 'moved' | 'unmoved' | 'unseen'

/** Tables of a REST catalog, as the commit loop sees them. The server writes the metadata files, and has no commit queue. */
export class RestCommitTarget implements CommitTarget {
  readonly storage: Storage
  readonly #context: RestContext
  readonly #names: readonly TableName[]
  #bases: readonly RestTable[] = []
  #refusals = 0

  constructor(context: RestContext, names: readonly TableName[]) {
    this.storage = context.storage
    this.#context = context
    this.#names = names
  }

  async load(): Promise<TableState[]> {
    this.#bases = await this.#context.tables.loadTogether(this.#names)
    return [...this.#bases]
  }

  async swap(drafts: readonly TableDraft[], files: readonly StagedFiles[]): Promise<SwapOutcome> {
    const refusals = this.#refusals
    this.#refusals = 0
    if (this.#context.client.properties[RENAMES_PROPERTY] !== 'true') {
      for (const { base, updates } of drafts)
        requireUnshadowedColumns(base.metadata, updates.reduce(applyToMetadata, base.metadata))
    }
    await StagedFiles.flush(files)
    try {
      await this.#send(drafts)
      return { kind: 'landed' }
    } catch (error) {
      if (hasCode(error, 'COMMIT_STATE_UNKNOWN')) return this.#settle(drafts, error.cause)
      // A proxy that repeats a request makes a commit that landed conflict with itself.
      const evidence = await this.#examine(drafts)
      if (evidence === 'landed') return { kind: 'landed' }
      const hasMoved = evidence === 'lost' || evidence === 'moved'
      if (error instanceof Conflict) {
        if (hasMoved) return { kind: 'lost' }
        if (evidence === 'unseen') return { kind: 'unknown', cause: error.cause }
        // Loads may lag behind commits, but some servers also answer 409 to what they will never accept.
        if (refusals >= MAX_REFUSALS) throw error.cause
      } else if (!hasMoved || hasCode(error, 'ACCESS_DENIED') || refusals >= MAX_REFUSALS) throw error
      // A race can also end in another status: for a table that has gone, or on some servers a stale sequence number.
      this.#refusals = refusals + 1
      return { kind: 'lost' }
    } finally {
      this.#bases = []
    }
  }

  async #send(drafts: readonly TableDraft[]): Promise<void> {
    const { client } = this.#context
    const changes = await Promise.all(
      drafts.map(async (draft, index) => ({
        identifier: identifierOf(this.#names[index]!),
        ...(await commitToJson(draft)),
      })),
    )
    const route =
      changes.length === 1
        ? { path: client.routes.table(this.#names[0]!), body: changes[0], token: this.#bases[0]!.token }
        : { path: client.routes.at('transactions/commit'), body: { 'table-changes': changes } }
    await client.send({
      method: 'POST',
      ...route,
      headers: { [FENCE_HEADER]: drafts.map(({ base }) => fenceOf(base.metadata)).join(',') },
      meanings: { 409: (_, cause) => new Conflict(cause.message, { cause }) },
    })
  }

  /** Only a snapshot can be recognised afterwards, so a commit that adds none stays unknown. */
  async #settle(drafts: readonly TableDraft[], cause: unknown): Promise<SwapOutcome> {
    const attempts = drafts.some(({ addedSnapshots }) => addedSnapshots.length > 0) ? SETTLE_ATTEMPTS : 0
    for (let attempt = 0; attempt < attempts; attempt++) {
      if (attempt > 0) await this.#context.runtime.sleep(50 * 2 ** attempt)
      const evidence = await this.#examine(drafts)
      if (evidence === 'landed' || evidence === 'lost') return { kind: evidence }
    }
    return { kind: 'unknown', cause }
  }

  async #examine(drafts: readonly TableDraft[]): Promise<Evidence> {
    let [hasMoved, isUnseen] = [false, false]
    for (const [index, draft] of drafts.entries()) {
      const table = await this.#context.tables.load(this.#names[index]!).catch((error) => {
        if (hasCode(error, 'TABLE_NOT_FOUND')) hasMoved = true
        else isUnseen = true
      })
      if (!table) continue
      hasMoved ||= table.metadataLocation !== draft.metadataLocation
      if (table.metadata.tableUuid !== draft.base.metadata.tableUuid) continue
      for (const { snapshotId } of draft.addedSnapshots)
        if (await table.history.snapshot(snapshotId)) return 'landed'
      // An erasure need not add a snapshot, and if it were taken for lost, its files would be deleted.
      if (draft.replacedSnapshots.size > 0 && erasedMs(table.metadata) === erasedMs(draft.metadata))
        return 'landed'
      if (await tookItsPlace(table, draft)) return 'lost'
    }
    if (isUnseen) return 'unseen'
    return hasMoved ? 'moved' : 'unmoved'
  }
}

/**
 * Whether another snapshot has the sequence number of the draft's first. Then ours did not land, and a
 * server must refuse it from now on. Version 1 has no such numbers, and servers exempt a first snapshot.
 */
async function tookItsPlace(
  { history }: TableState,
  { addedSnapshots: [ours] }: TableDraft,
): Promise<boolean> {
  if (!ours?.sequenceNumber || ours.parentId === undefined) return false
  return (await history.snapshots()).some(({ sequenceNumber }) => sequenceNumber === ours.sequenceNumber)
}
