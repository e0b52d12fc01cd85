import { asBuffer } from '@firnlake/model/bytes'
import { FirnlakeError, unlessMissing } from '@firnlake/model/errors'
import { stringifyJson } from '@firnlake/model/json'
import {
  LAST_CHECKPOINT_FILE,
  type LogListing,
  type LogPlace,
  logPath,
  objectStoreOf,
  versionInName,
} from '../protocol/log-files.js'
import type { Commit } from './commit-file.js'
import type { DeltaState } from './state.js'

// A log that has lost its last commits looks like a shorter one. Only other files can tell the two apart.

/** The file in which our writers note their last commit. Other engines pass over it, and no read needs it. */
export const LAST_COMMIT_FILE = '_firnlake_last_commit'

/** Files that are written only once their version has landed. delta-rs's `<version>.json#1` is not one. */
const AFTER_COMMIT = /^\d{20}\.(crc$|checkpoint\..*(parquet|json)$)/

/** A file that shows that the log once had a version. */
interface VersionEvidence {
  readonly file: string
  readonly version: number
}

/**
 * Records a durable commit in `LAST_COMMIT_FILE`. A stale or missing note only proves less, so it is neither flushed
 * nor renamed into place, which ext4 would write out at once. An object store gets none, to save the request.
 */
export async function noteLastCommit(
  place: LogPlace,
  { version, info }: Commit,
  { metadata }: DeltaState,
): Promise<void> {
  if (objectStoreOf(place)) return
  const file = logPath(place, LAST_COMMIT_FILE)
  try {
    await place.storage.delete(file)
    await place.storage.write(file, [
      Buffer.from(stringifyJson({ version, tableId: metadata.id, txnId: info?.txnId })),
    ])
  } catch {
    // The commit has landed all the same, and another writer's note may have got in between.
  }
}

/** What `_last_checkpoint` or our note says, unless the file is missing, damaged or another table's. */
export async function readNote(
  place: LogPlace,
  name: string,
  { metadata }: DeltaState,
): Promise<{ version: number; txnId: unknown } | undefined> {
  const bytes = await place.storage.read(logPath(place, name)).catch(unlessMissing)
  try {
    const { version, txnId, tableId = metadata.id } = JSON.parse(asBuffer(bytes!).toString())
    return Number.isInteger(version) && tableId === metadata.id ? { version, txnId } : undefined
  } catch {
    return undefined
  }
}

/** The version that `readNote` gives, or -1. */
export async function notedVersion(place: LogPlace, name: string, state: DeltaState): Promise<number> {
  return (await readNote(place, name, state))?.version ?? -1
}

/** The listed files that show a later version than the state's. */
export async function evidenceAfter(
  place: LogPlace,
  { names }: LogListing,
  state: DeltaState,
): Promise<VersionEvidence[]> {
  const evidence: VersionEvidence[] = []
  for (const name of names) {
    const isNote = name === LAST_CHECKPOINT_FILE || name === LAST_COMMIT_FILE
    if (!isNote && !AFTER_COMMIT.test(name)) continue
    const version = isNote ? await notedVersion(place, name, state) : versionInName(name)!
    if (version > state.version) evidence.push({ file: logPath(place, name), version })
  }
  return evidence
}

/** The error for a log that ends before a version that other files show, or that this process has `seen`. */
export function lostCommits(
  place: LogPlace,
  latest: number,
  evidence: readonly VersionEvidence[],
  seen: number,
): FirnlakeError {
  const [last] = evidence.toSorted((a, b) => b.version - a.version)
  const proof =
    last && last.version >= seen
      ? `${last.file} says that it reached ${last.version}`
      : `it had reached ${seen} when it was last read`
  const steps = [
    ...(last ? [`delete ${evidence.map(({ file }) => file).join(' and ')}`] : []),
    ...(seen > latest ? ['open the table anew, with its catalog if it has one'] : []),
  ]
  return new FirnlakeError(
    'LOG_GAP',
    `The log of ${place.name} ends at version ${latest}, but ${proof}. Restore the later versions from a backup. To give them up instead, ${steps.join(', and ')}.`,
    { table: place.name, file: last?.file ?? logPath(place), version: latest + 1 },
  )
}
