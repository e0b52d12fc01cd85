import type { Catalog, Claim } from '@firnlake/catalog/api/catalog'
import { pathsOf } from '@firnlake/delta/commit/retention'
import { DeltaLog } from '@firnlake/delta/log/delta-log'
import type { TableState } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { walkSnapshots } from '@firnlake/format/snapshot/reachable-files'
import { getOrCreate, groupBy } from '@firnlake/model/collections'
import { mapConcurrently, mapInSteps } from '@firnlake/model/concurrency'
import { FirnlakeError, hasCode } from '@firnlake/model/errors'
import { fileNameOf, folderOf, isSamePlace, realLocation } from '@firnlake/model/storage/location'

// A table can list files that lie in another's folder: Spark's add_files and snapshot, and Delta's shallow clone, do that.

/** What a survey needs of a catalog. */
export type SurveyedCatalog = Pick<Catalog, 'storage' | 'runtime' | 'claimsOfOthers'>

/** What a clean-up asks about the catalog's other tables. */
export interface Question {
  /** The table's name, or `null` if it has been dropped. */
  readonly name: string | null
  readonly location: string
  /** The files of rows that it is about to delete. */
  readonly files: readonly string[]
}

/** What the other tables have to do with one table's files. Each table is given as a claim's `owner`. */
export interface Answer {
  /** A table with the same location. */
  readonly twin: string | undefined
  /** For each of the files that another table uses, that table. */
  readonly users: ReadonlyMap<string, string>
  /** A table that could not be checked. */
  readonly unreadable: string | undefined
}

/** For each catalog, the folders that each manifest's files lie in. Manifests never change. */
const manifestFolders = new WeakMap<object, ReadonlyMap<string, readonly string[]>>()

/** Answers any number of questions by reading each table of the catalog once. */
export async function surveyTables(
  catalog: SurveyedCatalog,
  questions: readonly Question[],
): Promise<Answer[]> {
  const claims = await catalog.claimsOfOthers(questions.length === 1 ? questions[0]!.name : null)
  const roots = await mapInSteps(
    claims.filter(({ isExclusive }) => !isExclusive),
    (claim) => ({ claim, real: realLocation(claim.location) }),
  )
  const byFolderName = groupBy(roots, ({ real }) => fileNameOf(real))
  const { users, unreadable } = await usersOf(
    catalog,
    claims,
    questions.flatMap(({ files }) => files),
  )
  const answers: Answer[] = []
  for (const { name, location, files } of questions) {
    const isOther = (claim: Claim): boolean => claim.name !== name
    const [own, used] = [realLocation(location), new Map<string, string>()]
    const twin = byFolderName
      .get(fileNameOf(own))
      ?.find(({ claim, real }) => isOther(claim) && isSamePlace(real, own))
    await mapInSteps(files, (file) => {
      const user = users.get(file)?.find(isOther)
      if (user) used.set(file, user.owner)
    })
    answers.push({ twin: twin?.claim.owner, users: used, unreadable: unreadable.find(isOther)?.owner })
  }
  return answers
}

/** The tables that use each of the files, and those that could not be checked. */
async function usersOf(
  catalog: SurveyedCatalog,
  claims: readonly Claim[],
  locations: readonly string[],
): Promise<{ readonly users: ReadonlyMap<string, readonly Claim[]>; readonly unreadable: readonly Claim[] }> {
  const [users, unreadable]: [Map<string, Claim[]>, Claim[]] = [new Map(), []]
  if (locations.length === 0) return { users, unreadable }
  // Two tables may reach one folder by different links.
  const realFolders = new Map<string, string>()
  const real = (folder: string): string => getOrCreate(realFolders, folder, () => realLocation(folder))
  const keyOf = (path: string): string => `${real(folderOf(path))}/${fileNameOf(path)}`
  const [wanted, wantedFolders] = [new Map<string, string[]>(), new Set<string>()]
  await mapInSteps(locations, (location) => {
    getOrCreate(wanted, keyOf(location), () => []).push(location)
    wantedFolders.add(real(folderOf(location)))
  })

  const { storage, runtime } = catalog
  const [known, seen] = [manifestFolders.get(catalog), new Map<string, readonly string[]>()]
  await mapConcurrently(claims, 8, async (claim) => {
    const { owner, location, table } = claim
    const note = (path: string): void => {
      for (const each of wanted.get(keyOf(path)) ?? []) getOrCreate(users, each, () => []).push(claim)
    }
    if (table === 'unreadable') unreadable.push(claim)
    else if (table === 'delta') {
      const log = new DeltaLog({ name: owner, location, storage, runtime })
      const files = await log
        .latest()
        .then((state) => state.files())
        .catch(tolerateDamage)
      if (!files) unreadable.push(claim)
      await mapInSteps(files ? [...files.live.values(), ...files.tombstones.values()] : [], (action) =>
        pathsOf(log, action).forEach(note),
      )
    } else if (table) {
      await walkSnapshots(storage, table.metadata, await coveringSnapshots(table), {
        onError: tolerateDamage,
        wantsManifest({ path: manifest }) {
          const folders = known?.get(manifest)
          if (folders) seen.set(manifest, folders)
          return folders?.some((folder) => wantedFolders.has(real(folder))) ?? true
        },
        async onManifest({ path: manifest }, entries) {
          const folders = new Set<string>()
          await mapInSteps(entries, ({ status, file }) => {
            if (status === 'deleted') return
            folders.add(folderOf(file.path))
            note(file.path)
          })
          seen.set(manifest, [...folders])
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
