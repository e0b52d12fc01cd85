import type { Catalog, Claim } from '@firnlake/catalog/api/catalog'
import { pathsOf } from '@firnlake/delta/commit/retention'
import { DeltaLog } from '@firnlake/delta/log/delta-log'
import type { TableState } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { walkSnapshots } from '@firnlake/format/snapshot/reachable-files'
import { getOrCreate, groupBy } from '@firnlake/model/collections'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { FirnlakeError, hasCode } from '@firnlake/model/errors'
import { fileNameOf, folderOf, realLocation } from '@firnlake/model/storage/location'

// A table can list files that lie in another's folder: Spark's add_files and snapshot, and Delta's shallow clone, do that.

/** For each catalog, the folders that each manifest's files lie in. Manifests never change. */
const manifestFolders = new WeakMap<object, ReadonlyMap<string, readonly string[]>>()

/** `users` maps each of the files that another table uses to that table. `unreadable` is a table that could not be checked. */
export async function usersOf(
  catalog: Pick<Catalog, 'storage' | 'runtime'>,
  claims: readonly Claim[],
  locations: readonly string[],
): Promise<{ readonly users: ReadonlyMap<string, string>; readonly unreadable?: string }> {
  const users = new Map<string, string>()
  if (locations.length === 0) return { users }
  let unreadable: string | undefined
  // Two tables may reach one folder by different links.
  const realFolders = new Map<string, string>()
  const real = (folder: string): string => getOrCreate(realFolders, folder, () => realLocation(folder))
  const keyOf = (path: string): string => `${real(folderOf(path))}/${fileNameOf(path)}`
  const [wanted, wantedFolders] = [groupBy(locations, keyOf), new Set(locations.map(folderOf).map(real))]

  const { storage, runtime } = catalog
  const [known, seen] = [manifestFolders.get(catalog), new Map<string, readonly string[]>()]
  await mapConcurrently(claims, 8, async ({ owner, location, table }) => {
    const note = (path: string): void => {
      for (const each of wanted.get(keyOf(path)) ?? []) users.set(each, owner)
    }
    if (table === 'unreadable') unreadable = owner
    else if (table === 'delta') {
      const log = new DeltaLog({ name: owner, location, storage, runtime })
      const files = await log
        .latest()
        .then((state) => state.files())
        .catch(tolerateDamage)
      if (!files) unreadable = owner
      for (const action of files ? [...files.live.values(), ...files.tombstones.values()] : [])
        pathsOf(log, action).forEach(note)
    } else if (table) {
      await walkSnapshots(storage, table.metadata, await coveringSnapshots(table), {
        onError: tolerateDamage,
        wantsManifest({ path: manifest }) {
          const folders = known?.get(manifest)
          if (folders) seen.set(manifest, folders)
          return folders?.some((folder) => wantedFolders.has(real(folder))) ?? true
        },
        onManifest({ path: manifest }, entries) {
          const paths = entries.flatMap(({ status, file }) => (status === 'deleted' ? [] : file.path))
          seen.set(manifest, [...new Set(paths.map(folderOf))])
          paths.forEach(note)
        },
      })
    }
  })
  manifestFolders.set(catalog, seen)
  return { users, unreadable }
}

/** The snapshots that between them list every file of a table's retained snapshots. */
async function coveringSnapshots({ history }: TableState): Promise<Snapshot[]> {
  const all = (await history.snapshots().catch(tolerateDamage)) ?? []
  // An append has all the files of its parent, so the parent need not be read.
  const grown = new Set(all.map(({ summary, parentId }) => summary?.operation === 'append' && parentId))
  return all.filter(({ snapshotId }) => !grown.has(snapshotId))
}

/** A damaged table must not stop every clean-up, but storage that fails says nothing of the table. */
function tolerateDamage(error: unknown): undefined {
  if (!(error instanceof FirnlakeError) || hasCode(error, 'STORAGE_FAILED', 'CATALOG_FAILED')) throw error
}
