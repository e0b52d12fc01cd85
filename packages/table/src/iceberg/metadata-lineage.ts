import { parseMarker } from '@firnlake/catalog/folders/pending-markers'
import { isTraceOfMetadataFile, parseMetadataFileName } from '@firnlake/format/metadata/file-names'
import type { TableState } from '@firnlake/format/metadata/history'
import type { SnapshotLogEntry } from '@firnlake/format/metadata/snapshot'
import { metadataFolder } from '@firnlake/format/metadata/table-metadata'
import { mapInSteps } from '@firnlake/model/concurrency'
import { FirnlakeError } from '@firnlake/model/errors'
import { bearsMark } from '@firnlake/model/storage/file-marks'
import { canonicalLocation, fileNameOf, folderOf, joinLocation } from '@firnlake/model/storage/location'
import type { Storage } from '@firnlake/model/storage/storage'
import type { CleanUpCatalog } from '../clean-up/deletion-scope.js'
import { readVersion, type Version } from './needed-files.js'

const MAX_NAMES_SHOWN = 20

type Start = Pick<TableState, 'name' | 'metadata' | 'metadataLocation'>

/** How the metadata files in a table's folder relate to its latest version. All locations are canonical. */
export interface Lineage<Latest extends Version = Version> {
  readonly latest: Latest
  /** That version's file and the earlier ones, newest first. */
  readonly ancestors: readonly string[]
  /** Versions that fork from the ancestors. Each lost a race, was cut off by a crash, or landed in another catalog. */
  readonly doubtful: readonly Version[]
  /** Whether the folder also has another table's metadata files. */
  readonly hasStrangers: boolean
  /** The markers of commits that were never acknowledged, each with its metadata file if that is there. */
  readonly markers: ReadonlyMap<string, string | undefined>
}

/**
 * Sorts a table's metadata files, and raises `LOCATION_SHARED` if some are commits that this catalog does not know.
 * Such commits may need any of the table's files, and the files that they added would pass for orphans.
 */
export async function traceLineage<Latest extends Version>(
  catalog: CleanUpCatalog,
  start: Start,
  readLatest: () => Promise<Latest>,
): Promise<Lineage<Latest>> {
  const first = await survey(catalog, start, readLatest)
  if (!first.hasLanded) return first
  // A listing takes time, so it can show the file of a commit in progress and miss its marker. A second one confirms.
  const second = await survey(catalog, start, readLatest)
  const isStill = ({ location }: Version): boolean =>
    first.doubtful.some((each) => each.location === location)
  if (second.hasLanded && second.doubtful.some(isStill)) throw unknownCommitsError(start.name, second, 'has')
  return second
}

async function survey<Latest extends Version>(
  { id, storage }: CleanUpCatalog,
  start: Start,
  readLatest: () => Promise<Latest>,
): Promise<Lineage<Latest> & { readonly hasLanded: boolean }> {
  const found = new Set<string>()
  for (const folder of new Set([metadataFolder(start.metadata), folderOf(start.metadataLocation)]))
    await mapInSteps(await storage.list(folder), (name) => {
      if (isTraceOfMetadataFile(name)) found.add(canonicalLocation(joinLocation(folder, name)))
    })
  // Read after the listing, so that whatever has landed in this catalog is known.
  const latest = await readLatest()
  const { tableUuid } = latest.metadata

  const [markers, pendingIn] = [new Map<string, string | undefined>(), new Map<string, string>()]
  for (const location of found) {
    const marker = parseMarker(fileNameOf(location))
    if (!marker) continue
    const file = joinLocation(folderOf(location), marker.metadataName)
    markers.set(location, found.has(file) ? file : undefined)
    pendingIn.set(file, marker.catalogId)
  }
  const files = [...found].filter((location) => parseMetadataFileName(fileNameOf(location)))
  const candidates = files.filter((location) => id === undefined || pendingIn.get(location) !== id)
  // A writer that died just after its swap leaves a marker on a file that did land, so marked files are traced too.
  const chain = await chainOf(storage, latest, files)

  const ancestors = files.filter((location) => chain.has(fileNameOf(location)))
  const forks: Version[] = []
  let hasStrangers = false
  for (const location of candidates.filter((each) => !chain.has(fileNameOf(each)))) {
    const other = await readVersion(storage, location)
    if (!other) continue
    if (other.metadata.tableUuid !== tableUuid) hasStrangers = true
    else if (isFork(other, latest, chain)) forks.push(other)
    else ancestors.push(location)
  }
  const parents = new Set(forks.flatMap(loggedNames))
  const wasAcknowledged = (location: string): boolean =>
    bearsMark(fileNameOf(location), tableUuid) && !pendingIn.has(location)
  return {
    latest,
    ancestors: ancestors.sort((a, b) => numberOf(b) - numberOf(a)),
    doubtful: forks.sort((a, b) => numberOf(a.location) - numberOf(b.location)),
    // Nobody builds on a file that did not land.
    hasLanded: forks.some(({ location }) => wasAcknowledged(location) || parents.has(fileNameOf(location))),
    hasStrangers,
    markers,
  }
}

function loggedNames({ file }: Version): string[] {
  return file.metadataLog.locations().map(fileNameOf)
}

/** The names of a version's file and of those that led to it, newest first, each with its time. */
type Chain = ReadonlyMap<string, number>

/** Follows `metadata-log` back. A file logs only its latest predecessors, so the chain continues in the oldest one's own log. */
async function chainOf(storage: Storage, latest: Version, files: readonly string[]): Promise<Chain> {
  const chain = new Map([[fileNameOf(latest.location), latest.metadata.lastUpdatedMs]])
  const unplaced = new Map(files.map((location) => [fileNameOf(location), location]))
  unplaced.delete(fileNameOf(latest.location))
  for (let from: Version | undefined = latest; from; ) {
    let oldest: string | undefined
    for (const { location, timestampMs } of from.file.metadataLog.entries().toReversed()) {
      const name = fileNameOf(location)
      chain.set(name, timestampMs)
      oldest = unplaced.get(name) ?? oldest
      unplaced.delete(name)
    }
    from = oldest && unplaced.size > 0 ? await readVersion(storage, oldest) : undefined
  }
  return chain
}

/** Whether a version that is not on the chain has branched off it, rather than being an ancestor that no log names. */
function isFork(other: Version, latest: Version, chain: Chain): boolean {
  const [number, { lastUpdatedMs }] = [numberOf(other.location), other.metadata]
  const numbers = new Set(Array.from(chain.keys(), numberOf))
  // Some writers add nothing to the log, and a table can be registered from a copy of its file.
  const isSkipped =
    !numbers.has(number) && number < numberOf(latest.location) && [...numbers].some((each) => each < number)
  const isCopied = [...chain].some(([name, ms]) => ms === lastUpdatedMs && numberOf(name) < 0)
  if (isSkipped || isCopied) return false
  const buildsOnChain = loggedNames(other).some((name) => chain.has(name))
  return buildsOnChain || reusesSequenceNumber(other, latest) || diverges(other, latest)
}

/** One chain of versions gives each sequence number to one snapshot, and in order. https://iceberg.apache.org/spec/#sequence-numbers */
function reusesSequenceNumber({ history: other }: Version, { history: own, metadata }: Version): boolean {
  const ids = new Map(own.snapshots.map(({ sequenceNumber, snapshotId }) => [sequenceNumber, snapshotId]))
  return other.snapshots.some(
    ({ sequenceNumber, snapshotId }) =>
      sequenceNumber > metadata.lastSequenceNumber ||
      (sequenceNumber > 0 && (ids.get(sequenceNumber) ?? snapshotId) !== snapshotId),
  )
}

function numberOf(location: string): number {
  return parseMetadataFileName(fileNameOf(location))?.version ?? -1
}

/** Whether two versions made different commits on top of the last snapshot that both have logged. Format v1 has no other sign of a fork. */
function diverges({ history: other }: Version, { history: own }: Version): boolean {
  const keyOf = ({ snapshotId, timestampMs }: SnapshotLogEntry): string => `${snapshotId} ${timestampMs}`
  const positions = new Map(own.log.map((entry, index) => [keyOf(entry), index]))
  const index = other.log.findLastIndex((entry) => positions.has(keyOf(entry)))
  const [shared, theirs] = [other.log[index], other.log[index + 1]]
  if (!shared || !theirs) return false
  const parents = new Map(own.snapshots.map(({ snapshotId, parentId }) => [snapshotId, parentId]))
  const ours = own.log[positions.get(keyOf(shared))! + 1]
  // PyIceberg's expiry leaves gaps in the log, so an unknown snapshot alone proves nothing.
  return !parents.has(theirs.snapshotId) && (!ours || parents.get(ours.snapshotId) === shared.snapshotId)
}

/** The error for a table whose `doubtful` versions have landed elsewhere, or may have. */
export function unknownCommitsError(
  table: string,
  { latest, doubtful }: Lineage,
  verb: 'has' | 'may have',
): FirnlakeError {
  const { location: newest } = doubtful.at(-1)!
  const names = doubtful.slice(-MAX_NAMES_SHOWN).map(({ location }) => fileNameOf(location))
  const more = doubtful.length - names.length
  const toKeepThem = doubtful.some((each) => loggedNames(each).includes(fileNameOf(latest.location)))
    ? `Clean it up from there, or drop it here without purging and register ${newest}.`
    : `This catalog has made others since, so only one of the two lines can stay. To see that one's rows, pass ${newest} to openTable.`
  return new FirnlakeError(
    'LOCATION_SHARED',
    `Table ${table} ${verb} commits that this catalog does not know, made through another catalog or a newer copy of this one, so no file was deleted. ${toKeepThem} ` +
      `To give those commits up, delete these files beside it: ${names.join(', ')}${more > 0 ? `, and ${more} earlier ones that the next try will name` : ''}.`,
    { table, file: newest },
  )
}
