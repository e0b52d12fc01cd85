import type { ManifestFile } from '@firnlake/format/manifest/manifest-file'
import { isTraceOfMetadataFile } from '@firnlake/format/metadata/file-names'
import type { TableState } from '@firnlake/format/metadata/history'
import { metadataFolder } from '@firnlake/format/metadata/table-metadata'
import { keptLog } from '@firnlake/format/metadata/thinned-history'
import { walkSnapshots } from '@firnlake/format/snapshot/reachable-files'
import { fragmentedManifests } from '@firnlake/format/snapshot/rewrite-manifests'
import { type MaintenanceOptions, ticker } from '@firnlake/model/arguments/progress'
import { mapInSteps } from '@firnlake/model/concurrency'
import { ignoring } from '@firnlake/model/errors'
import { settings } from '@firnlake/model/properties/table-properties'
import { canonicalLocation, folderOf } from '@firnlake/model/storage/location'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'
import { thinSnapshots } from '@firnlake/planner/expiry/thin-snapshots'
import type { Footprint, Restorable } from '../adapter/footprint.js'
import { type FileKind, FolderListing } from '../clean-up/bytes-on-disk.js'
import type { IcebergAdapter } from './iceberg-adapter.js'
import { traceLineage } from './metadata-lineage.js'
import { readWholeTable } from './needed-files.js'
import { foldersOf } from './purge.js'
import { droppableMetadata } from './superseded-metadata.js'
import { filesOn, waitingFiles, waitingLists } from './thinned-files.js'

/** What the snapshots list. */
interface Listed {
  readonly kinds: ReadonlyMap<string, FileKind>
  /** The snapshots that have all their files. */
  readonly whole: ReadonlySet<bigint>
  readonly manifests: readonly ManifestFile[]
  readonly missingFiles: readonly string[]
}

/** Lists an Iceberg table's folders, and reads the manifests of all its snapshots. */
export async function icebergFootprint(
  table: IcebergAdapter,
  options: MaintenanceOptions,
): Promise<Footprint> {
  const { storage, pinned } = table.operations
  const listing = await FolderListing.of(storage, foldersOf(await table.load()))
  // Loaded after the listing, so that a file committed meanwhile is no orphan.
  const state = await table.load()
  const { metadata } = state
  const fileBytes = await listing.sizeOf(state.metadataLocation)
  const { kinds, whole, manifests, missingFiles } = await readSnapshots(storage, state, listing, options)
  const waiting = await waitingFiles(table)
  const ownMetadata = canonicalLocation(metadataFolder(metadata))
  const kindOf = (location: string): FileKind | undefined => {
    const isMetadata = isTraceOfMetadataFile(location) || /\.(stats|puffin)$/.test(location)
    if (kinds.has(location)) return kinds.get(location)
    if (waiting.has(location)) return 'thinned'
    return isMetadata && folderOf(location) === ownMetadata ? 'metadata' : undefined
  }
  return {
    bytes: await listing.bytes(kindOf, pinned && metadata.lastUpdatedMs),
    metadata: { commits: (await state.history.snapshots()).length, manifests: manifests.length, fileBytes },
    restorable: await oldestRestorable(state, whole),
    missingFiles,
    undone: {
      manifestsToMerge: fragmentedManifests(metadata, manifests).length,
      ...(await undoneCleanUp(table, state, listing, kinds)),
    },
  }
}

async function readSnapshots(
  storage: Storage,
  { metadata, history }: TableState,
  listing: FolderListing,
  options: MaintenanceOptions,
): Promise<Listed> {
  const isCurrent = ({ snapshotId }: { snapshotId: bigint }): boolean =>
    snapshotId === metadata.currentSnapshotId
  // The current snapshot goes first, since each file counts for the first snapshot that lists it.
  const snapshots = (await history.snapshots()).toSorted(
    (a, b) => Number(isCurrent(b)) - Number(isCurrent(a)),
  )
  const [kinds, whole, wholeManifests] = [new Map<string, FileKind>(), new Set<bigint>(), new Set<string>()]
  const [read, missingFiles]: [Set<string>, string[]] = [new Set(), []]
  const tick = ticker(options, 'reading snapshots', snapshots.length)
  let manifests: readonly ManifestFile[] = []
  for (const snapshot of snapshots) {
    let own: readonly ManifestFile[] | undefined
    await walkSnapshots(storage, metadata, [snapshot], {
      signal: options.signal,
      onError: ignoring('FILE_NOT_FOUND', 'CORRUPT_MANIFEST'),
      onSnapshot(_, listed) {
        own = listed
      },
      wantsManifest: ({ path }) => read.size < read.add(path).size,
      async onManifest({ path }, entries) {
        const live = entries.filter(({ status }) => status !== 'deleted')
        await mapInSteps(live, ({ file }) => {
          const [location, kind] = [
            canonicalLocation(file.path),
            file.content === 'data' ? 'data' : 'deletes',
          ] as const
          if (!kinds.has(location)) kinds.set(location, isCurrent(snapshot) ? kind : 'history')
        })
        const missing: string[] = []
        for (const { file } of live)
          if ((await listing.sizeOf(file.path)) === undefined) missing.push(file.path)
        if (missing.length === 0) wholeManifests.add(path)
        for (const location of isCurrent(snapshot) ? missing : []) missingFiles.push(location)
      },
    })
    if (snapshot.manifestList) kinds.set(canonicalLocation(snapshot.manifestList), 'metadata')
    if (own?.every(({ path }) => wholeManifests.has(path))) whole.add(snapshot.snapshotId)
    if (isCurrent(snapshot)) manifests = own ?? []
    tick()
  }
  for (const path of read) kinds.set(canonicalLocation(path), 'metadata')
  return { kinds, whole, manifests, missingFiles }
}

/** Goes back through the log as far as each snapshot that it names is whole. */
async function oldestRestorable(state: TableState, whole: ReadonlySet<bigint>): Promise<Restorable | null> {
  const log = await keptLog(state)
  const kept = log.slice(log.findLastIndex(({ snapshotId: id }) => id !== undefined && !whole.has(id)) + 1)
  const first = kept.findIndex(({ snapshotId }) => snapshotId !== undefined)
  if (first < 0) return null
  return {
    since: new Date(kept[first]!.timestampMs),
    snapshotId: kept[first]!.snapshotId!,
    isThinned: kept.slice(first).some(({ snapshotId }) => snapshotId === undefined),
  }
}

async function undoneCleanUp(
  table: IcebergAdapter,
  state: TableState,
  listing: FolderListing,
  needed: ReadonlyMap<string, FileKind>,
): Promise<Footprint['undone']> {
  const [{ storage, runtime, catalog }, { metadata }] = [table.operations, state]
  if (!catalog || !settings.gcEnabled(metadata.properties)) return {}
  const nowMs = runtime.now()
  const bytesOf = async (locations: Iterable<string>): Promise<number> => {
    let bytes = 0
    for (const location of locations)
      bytes += needed.has(location) ? 0 : ((await listing.sizeOf(location)) ?? 0)
    return bytes
  }
  let commitsToThin = 0
  await thinSnapshots(nowMs, ({ snapshots }) => {
    commitsToThin = snapshots.length
  }).plan(state, { timestampMs: nowMs, files: new StagedFiles(storage) })
  const cutoffMs = nowMs - settings.thinningGraceMs(metadata.properties)
  const due = (await waitingLists(storage, metadata)).filter(({ thinnedMs }) => thinnedMs <= cutoffMs)
  // The vacuum's dry run reports what stops a clean-up.
  const lineage = await traceLineage(catalog, state, () => readWholeTable(table)).catch(
    ignoring('LOCATION_SHARED', 'UNSUPPORTED_FEATURE'),
  )
  const superseded =
    lineage && (await droppableMetadata(storage, lineage, await storage.list(metadataFolder(metadata))))
  return {
    commitsToThin,
    thinnedBytesDue: await bytesOf(await filesOn(storage, metadata, due)),
    supersededBytes: await bytesOf(superseded?.files ?? []),
  }
}
