import { MAIN_BRANCH } from '@firnlake/format/metadata/snapshot'
import { statisticsFiles } from '@firnlake/format/metadata/statistics-files'
import { fenceOf } from '@firnlake/format/metadata/table-metadata'
import { prepareSnapshot } from '@firnlake/format/snapshot/prepare-snapshot'
import { joinChanges, type Operation } from '@firnlake/format/update/operation'
import { inSequence } from '@firnlake/format/update/table-draft'
import { checkOptions } from '@firnlake/model/arguments/checks'
import { MAINTENANCE_OPTIONS } from '@firnlake/model/arguments/progress'
import { filterInSteps, mapInSteps } from '@firnlake/model/concurrency'
import { throwIfAborted } from '@firnlake/model/errors'
import { settings } from '@firnlake/model/properties/table-properties'
import { canonicalLocation } from '@firnlake/model/storage/location'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { FoundFile } from '@firnlake/model/storage/storage'
import { FENCE, nextFence } from '@firnlake/model/storage/vacuum-fence'
import { type Expired, expireSnapshots, requireGcEnabled } from '@firnlake/planner/expiry/expire-snapshots'
import {
  type CleanUpResult,
  deleteFiles,
  type ExpireOptions,
  type Garbage,
  HOUR_MS,
  reportOf,
  safeCutoff,
  unneeded,
} from '../clean-up/delete-unneeded-files.js'
import { DeletionScope } from '../clean-up/deletion-scope.js'
import { doubtfulFiles, formerFiles, releasedFiles, spentMarkers } from './former-files.js'
import type { IcebergAdapter } from './iceberg-adapter.js'
import { type Lineage, traceLineage } from './metadata-lineage.js'
import { dryRun, neededFiles, readWholeTable, requireReadableHeads, type WholeTable } from './needed-files.js'
import { foldersOf } from './purge.js'
import { filesOn, waitingLists } from './thinned-files.js'

const ORPHAN_GRACE_MS = 72 * HOUR_MS

/** Raises `LOCATION_SHARED` if the table has moved on without this catalog. */
export async function lineageOf(call: string, table: IcebergAdapter): Promise<Lineage<WholeTable>> {
  return traceLineage(table.catalog(call), await table.load(), () => readWholeTable(table))
}

/**
 * Expires snapshots, removes orphans, or both. Files go only after the commit, and only if the latest version does not need them.
 * https://iceberg.apache.org/spec/#snapshot-retention-policy
 */
export async function cleanUp(
  call: string,
  table: IcebergAdapter,
  kinds: readonly Garbage[],
  options: ExpireOptions,
): Promise<CleanUpResult> {
  const retention = kinds.includes('snapshots') ? (['retainLast'] as const) : []
  checkOptions(call, options, ['olderThan', ...retention, 'dryRun', 'force', ...MAINTENANCE_OPTIONS])
  const { retainLast, dryRun: isDryRun = false, signal } = options
  const catalog = table.catalog(call)
  const { id, storage, runtime } = catalog
  const nowMs = runtime.now()
  const olderThanMs = safeCutoff(options, kinds, nowMs)
  throwIfAborted(signal)
  const scope = await DeletionScope.of(catalog, foldersOf(await table.load()), {
    searchesFolder: kinds.includes('orphans'),
  })
  // Listed before the metadata is read again, so that a file committed meanwhile is known to be needed.
  const listed = scope.found
  const lineage = await lineageOf(call, table)
  if (lineage.hasStrangers) await scope.requireUnshared()

  let expired: Expired = { snapshots: [], refs: [] }
  const expiry = kinds.includes('snapshots')
    ? expireSnapshots({ olderThanMs, retainLast }, nowMs, (planned) => {
        expired = planned
      })
    : undefined
  if (expiry) {
    await requireReadableHeads(table, lineage.latest, signal)
    const { updates } = await dryRun(table, lineage.latest, expiry)
    if (updates.length > 0) await scope.requireUnshared()
    if (updates.length > 0 && !isDryRun) await table.commit(expiry, signal)
  }

  const { present, old } = await byAge(olderThanMs ?? nowMs - ORPHAN_GRACE_MS, listed, lineage)
  if (old.size + expired.snapshots.length === 0) return reportOf(isDryRun, expired)
  const needed = await neededFiles(table, options, isDryRun ? expiry : undefined)
  // A REST commit cannot require a property, so `gc.enabled` may have been turned off before the expiry landed.
  const latest = await table.load()
  requireGcEnabled(latest.name, latest.metadata.properties)
  const released = await releasedFiles(storage, latest.metadata, expired.snapshots, needed, signal)
  for (const path of expired.snapshots.length > 0 ? statisticsFiles(lineage.latest.file) : [])
    released.add(canonicalLocation(path))

  const all: { readonly location: string; readonly size?: number }[] = await mapInSteps(
    [...old.keys()],
    (location) => ({ location, size: old.get(location)!.size }),
  )
  await mapInSteps([...released], (location) => old.has(location) || all.push({ location }))
  // However old a thinned snapshot's files are, a scan may have begun on it a minute ago.
  const cutoffMs = nowMs - settings.thinningGraceMs(latest.metadata.properties)
  const lists = old.size > 0 && !options.force ? await waitingLists(storage, latest.metadata) : []
  const waiting = await filesOn(
    storage,
    latest.metadata,
    lists.filter(({ thinnedMs }) => thinnedMs > cutoffMs),
  )
  const spare = await unneeded(
    await filterInSteps(all, ({ location }) => !waiting.has(location)),
    needed,
    present,
  )
  const isExplained = (location: string): boolean => released.has(location) || scope.wrote(location)
  const former = await formerFiles(
    storage,
    lineage,
    spare.map(({ location }) => location),
    needed,
    isExplained,
    signal,
  )
  const wasListed = (location: string): boolean => released.has(location) || former.has(location)
  let { deletable, kept } = await scope.selectDeletable(
    spare,
    wasListed,
    await doubtfulFiles(storage, lineage, needed, signal),
  )

  // What no version ever listed may belong to a write in progress.
  const orphans: FoundFile[] = []
  await mapInSteps(deletable, ({ location }) => wasListed(location) || orphans.push(old.get(location)!))
  if (orphans.length > 0 && !isDryRun) {
    await table.commit(fence(table, orphans, options.force === true && id === undefined), signal)
    deletable = await unneeded(deletable, await neededFiles(table, options), present)
  }
  const markers = kinds.includes('orphans') ? await spentMarkers(storage, lineage, deletable, nowMs) : []
  return reportOf(isDryRun, expired, await deleteFiles(storage, [...deletable, ...markers], options), kept)
}

/**
 * Sets the vacuum fence. A REST server would still accept a commit that was planned before the fence. So with
 * `movesBranches` each branch also gets an empty snapshot, which makes such a commit lose its race and see the fence.
 */
export function fence(
  { operations }: IcebergAdapter,
  orphans: readonly FoundFile[],
  movesBranches: boolean,
): Operation {
  return {
    async plan(table, attempt) {
      const updates = { [FENCE]: String(nextFence(fenceOf(table.metadata), orphans)) }
      const branches = [...(await table.history.refs())].flatMap(([name, { type }]) =>
        type === 'branch' ? name : [],
      )
      const steps: Operation[] = []
      for (const branch of movesBranches ? new Set([MAIN_BRANCH, ...branches]) : []) {
        const files = new StagedFiles(operations.storage)
        steps.push(
          await prepareSnapshot(table, [], {
            files,
            runtime: operations.runtime,
            branch,
            summary: { operation: 'replace' },
          }),
        )
      }
      return joinChanges(await inSequence(steps, operations.storage).plan(table, attempt), {
        updates: [{ action: 'set-properties', updates }],
        requirements: [],
      })
    },
  }
}

/**
 * All the listed files, and those written before a time, by `canonicalLocation`. A metadata file counts as old once a later
 * version is, whatever a wrong clock dated it. If it outlived the later versions, it would look like another catalog's commit.
 */
async function byAge(
  cutoffMs: number,
  listed: readonly FoundFile[],
  { ancestors }: Lineage,
): Promise<{
  readonly present: ReadonlyMap<string, FoundFile>
  readonly old: ReadonlyMap<string, FoundFile>
}> {
  const [present, old] = [new Map<string, FoundFile>(), new Map<string, FoundFile>()]
  await mapInSteps(listed, (file) => {
    const location = canonicalLocation(file.location)
    present.set(location, file)
    if (file.modifiedMs < cutoffMs) old.set(location, file)
  })
  const newest = ancestors.findIndex((location) => old.has(location))
  for (const location of newest < 0 ? [] : ancestors.slice(newest))
    if (present.has(location)) old.set(location, present.get(location)!)
  return { present, old }
}
