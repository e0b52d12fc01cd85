import { existsSync } from 'node:fs'
import { checkContentFile } from '@firnlake/data/read/check-file'
import { type ParsedMetadata, parseMetadataFile } from '@firnlake/format/metadata/metadata-file'
import { dataFolder, type TableMetadata } from '@firnlake/format/metadata/table-metadata'
import { walkSnapshots } from '@firnlake/format/snapshot/reachable-files'
import { type FirnlakeError, hasCode } from '@firnlake/model/errors'
import {
  canonicalLocation,
  fileNameOf,
  folderOf,
  realLocation,
  toLocation,
} from '@firnlake/model/storage/location'
import { pathMover, relocatedStorage } from '@firnlake/model/storage/relocated-storage'
import type { Storage } from '@firnlake/model/storage/storage'
import { movesOf, readQuietly, type TableFiles, type VersionFile } from './find-tables.js'

/** The version to register for one table. */
export interface Choice {
  readonly folder: string
  readonly doubts: readonly string[]
  /** Without its history, since a rebuild holds the choice for every table at once. */
  readonly version?: Pick<Version, 'location' | 'metadata' | 'move'>
}

/** A metadata file that parses. */
interface Version extends VersionFile, ParsedMetadata {
  /** Set if the table's paths point to where it used to be. */
  readonly move: ((recorded: string) => string) | undefined
}

/** Whether an error says that a file is missing or damaged. */
export function isDamage(error: unknown): error is FirnlakeError {
  return hasCode(error, 'FILE_NOT_FOUND', 'CORRUPT_METADATA', 'CORRUPT_MANIFEST', 'CORRUPT_DATA_FILE')
}

/**
 * Takes a table's newest version. If a crash has left it incomplete, the version just before it is taken instead,
 * provided that is whole. Going further back would give up good commits for one lost file.
 */
export async function chooseVersion(
  storage: Storage,
  root: string,
  { folder, files }: TableFiles,
  signal: AbortSignal | undefined,
): Promise<Choice> {
  const doubts: string[] = []
  const numbers = new Set<number>()
  const take = async (version: Version, why: readonly string[]): Promise<Choice> => ({
    folder,
    doubts: [...why, ...(await rivalsOf(storage, version, files))],
    version: { location: version.location, metadata: version.metadata, move: version.move },
  })
  let newest: { readonly version: Version; readonly doubts: readonly string[] } | undefined
  for (const file of files) {
    if (numbers.size === 2 && !numbers.has(file.version)) break
    const name = fileNameOf(file.location)
    let version: Version | undefined
    try {
      const parsed = parseMetadataFile(await storage.read(file.location), file.location)
      const { metadata } = parsed
      const moves = movesOf(metadata, folderOf(file.location), root) ?? {
        [metadata.location]: toLocation(folder),
      }
      version = { ...file, ...parsed, move: Object.keys(moves).length > 0 ? pathMover(moves) : undefined }
      numbers.add(file.version)
      const shared = version.move && folderSharedWithOriginal(metadata, version.move)
      if (shared) {
        const doubt = `It is a copy of ${metadata.location}, and each would delete the other's files in ${shared}. Take a backup of the original instead.`
        return { folder, doubts: [...doubts, doubt] }
      }
      await requireWholeHeads(storage, version, signal)
      return await take(version, doubts)
    } catch (error) {
      if (hasCode(error, 'UNSUPPORTED_FEATURE'))
        return { folder, doubts: [...doubts, `${name} cannot be used. ${error.message}`] }
      if (!isDamage(error)) throw error
      const damaged = `${name} is damaged, and so is the version before it. Verify the table. ${error.message}`
      newest ??= version && { version, doubts: [...doubts, damaged] }
      doubts.push(`${name} was passed over, which gives up its commit. ${error.message}`)
    }
  }
  return newest ? take(newest.version, newest.doubts) : { folder, doubts }
}

function folderSharedWithOriginal(
  metadata: TableMetadata,
  move: (recorded: string) => string,
): string | undefined {
  if (!existsSync(canonicalLocation(metadata.location))) return undefined
  return [metadata.location, dataFolder(metadata)].find(
    (folder) => realLocation(folder) === realLocation(move(folder)),
  )
}

async function requireWholeHeads(
  storage: Storage,
  { metadata, history, move }: Version,
  signal: AbortSignal | undefined,
): Promise<void> {
  const source = move ? relocatedStorage(storage, move) : storage
  const ids = new Set(Array.from(history.refs.values(), ({ snapshotId }) => snapshotId))
  const heads = history.snapshots.filter(({ snapshotId }) => ids.has(snapshotId))
  await walkSnapshots(source, metadata, heads, {
    signal,
    async onManifest(_, entries) {
      for (const { status, file } of entries)
        if (status !== 'deleted') await checkContentFile(source, file, false)
    },
  })
}

/** Says which other files could be the table's true latest version. */
async function rivalsOf(storage: Storage, chosen: Version, files: readonly VersionFile[]): Promise<string[]> {
  const remedy = 'To take another, drop the table and register that.'
  const name = fileNameOf(chosen.location)
  const doubts = chosen.isPending
    ? [`${name} was never acknowledged, and may not have landed. ${remedy}`]
    : []
  const racers = files
    .filter(({ version, location }) => version === chosen.version && location !== chosen.location)
    .filter(({ isPending }) => chosen.isPending || !isPending)
    .map(({ location }) => fileNameOf(location))
  if (racers.length > 0)
    doubts.push(`${name} raced with ${racers.join(', ')}, and either may have won. ${remedy}`)

  // A table that was registered again from an older file counts on from there.
  const ancestors = new Set(chosen.toFile().metadataLog.locations().map(fileNameOf))
  for (const { location, version, modifiedMs } of files) {
    if (version >= chosen.version || modifiedMs <= chosen.modifiedMs || ancestors.has(fileNameOf(location)))
      continue
    const other = await readQuietly(storage, location)
    if (other && other.lastUpdatedMs > chosen.metadata.lastUpdatedMs)
      return [...doubts, `${fileNameOf(location)} has a lower number than ${name}, but is later. ${remedy}`]
  }
  return doubts
}
