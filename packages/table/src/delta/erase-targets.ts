import { pathsOf } from '@firnlake/delta/commit/retention'
import { Fates } from '@firnlake/delta/erase/fates'
import { checksumFileOf } from '@firnlake/delta/erase/leftovers'
import { CHANGE_FOLDER } from '@firnlake/delta/erase/successors'
import { type ListedFile, Survey } from '@firnlake/delta/erase/survey'
import type { DeltaLog } from '@firnlake/delta/log/delta-log'
import type { DeltaState } from '@firnlake/delta/log/state'
import type { MaintenanceOptions } from '@firnlake/model/arguments/progress'
import type { Filter } from '@firnlake/model/expression/sql-template'
import type { JsonObject } from '@firnlake/model/json'
import { canonicalLocation, folderOf, isWithin, joinLocation } from '@firnlake/model/storage/location'
import type { FoundFile } from '@firnlake/model/storage/storage'
import { type KeptFile, unneeded } from '../clean-up/delete-unneeded-files.js'
import { countLiveRows } from '../erase/row-eraser.js'
import { sparedForWrite } from '../erase/stray-rows.js'
import type { DeltaAdapter } from './delta-adapter.js'
import { redactedInfos } from './erase-provenance.js'
import { RowSearch } from './erase-search.js'
import { scopeOf } from './vacuum.js'
import { versionOf } from './versions.js'

/** What one erasure remembers from one look at the table to the next. */
export interface Memory {
  /** The paths of files without a matching row. */
  readonly clean: Set<string>
  /** The partitions that it has emptied. */
  readonly vanished: Set<string>
}

/** All that an erasure has to change in a version of a table, and before it. */
export interface Targets {
  readonly survey: Survey
  readonly search: RowSearch
  readonly fates: Fates
  /** The matching rows of that version. */
  readonly currentRows: number
  readonly infos: Readonly<Record<number, JsonObject>>
  /** The files to delete, and those among them that no version has listed. */
  readonly doomed: readonly FoundFile[]
  readonly orphans: readonly FoundFile[]
  /** Hadoop's checksums of those files, and of vacuumed ones. They would keep a partition's folder from going. */
  readonly checksums: readonly string[]
  readonly kept: readonly KeptFile[]
  readonly isWriting: boolean
}

/** Reads a table's log, and the files that the condition can match. It changes nothing. */
export async function findTargets(
  table: DeltaAdapter,
  latest: DeltaState,
  where: Filter,
  { clean, vanished }: Memory,
  options: MaintenanceOptions,
): Promise<Targets> {
  const { log } = table
  const survey = await Survey.of(log, latest, options.signal)
  const search = new RowSearch(log, survey, where, clean, options)
  await search.searchListed()

  const scope = await scopeOf(table, latest)
  const changeFolder = joinLocation(log.location, CHANGE_FOLDER)
  const found = [...scope.found, ...(await log.storage.walk(changeFolder))]
  const present = new Map(found.map((file) => [canonicalLocation(file.location), file]))
  const pathsIn = (files: readonly ListedFile[]): Set<string> =>
    new Set(
      files.flatMap(({ variants }) =>
        [...variants.values()].flatMap((add) => pathsOf(log, add).map(canonicalLocation)),
      ),
    )
  const all = [...survey.files.values()]
  const listed = pathsIn(all)
  const { tainted, isWriting } = await search.searchStrays(await unneeded(found, listed, present))
  const spared = isWriting ? sparedForWrite(tainted, log.runtime.now()) : []
  const sparedPaths = new Set(spared.map(({ file }) => file))
  const strays = tainted.filter(({ location }) => !sparedPaths.has(location))

  const leaves = (file: ListedFile): boolean => ['rows', 'all'].includes(search.findings.get(file) ?? '')
  // One file may hold the deletion vectors of several, and a file may be listed under two spellings of its path.
  const spare = await unneeded(
    [...pathsIn(all.filter(leaves))].flatMap((path) => present.get(path) ?? []),
    pathsIn(all.filter((file) => !leaves(file))),
    present,
  )
  const wasListed = (path: string): boolean =>
    listed.has(canonicalLocation(path)) || isWithin(path, changeFolder)
  const { deletable, kept } = await scope.selectDeletable([...spare, ...strays], wasListed)
  const doomed = new Set(deletable.map(({ location }) => canonicalLocation(location)))
  const explained = new Set(kept.map(({ file }) => file))
  for (const file of search.matches.keys()) {
    const path = canonicalLocation(file.path)
    if (doomed.has(path)) continue
    if (!explained.has(path))
      kept.push({ file: path, reason: "it is not among the files in the table's folder" })
    // Its tombstone tells readers that have cached an earlier version that it has gone.
    if (file.addedAt === undefined && !file.hasBounds) search.findings.delete(file)
  }

  const fates = new Fates(
    survey,
    search.findings,
    ({ path }) => present.has(canonicalLocation(path)),
    vanished,
  )
  const gone = [...fates.findings].flatMap(([{ path }, finding]) =>
    finding === 'all' && isWithin(path, log.location) && !present.has(canonicalLocation(path)) ? path : [],
  )
  const manifests = await tellingManifests(log, fates)
  const positions = new Map(
    Array.from(search.matches.values(), (match) => [match.file.path, match.positions]),
  )
  return {
    survey,
    search,
    currentRows: await countLiveRows(versionOf(log, latest), positions, options.signal),
    fates,
    infos: redactedInfos(survey, search.condition, (file) => fates.findings.has(file)),
    doomed: [...deletable, ...manifests],
    orphans: strays.filter(({ location }) => doomed.has(canonicalLocation(location))),
    checksums: [...doomed, ...gone, ...manifests.map(({ location }) => location)].map(checksumFileOf),
    kept: [...kept.filter(({ file }) => !file.endsWith('.bin')), ...spared],
    isWriting,
  }
}

/** `GENERATE symlink_format_manifest` gives each partition a second folder, with a list of its files. */
async function tellingManifests({ storage, location }: DeltaLog, fates: Fates): Promise<FoundFile[]> {
  const telling = [...fates.findings.keys()].filter((file) => fates.isTelling(file))
  const folders = new Set(telling.map(({ path }) => folderOf(canonicalLocation(path))))
  const found = folders.size > 0 ? await storage.walk(joinLocation(location, '_symlink_format_manifest')) : []
  return found.filter((file) =>
    folders.has(
      canonicalLocation(file.location).replace(/\/_symlink_format_manifest(\/.*)\/manifest$/s, '$1'),
    ),
  )
}
