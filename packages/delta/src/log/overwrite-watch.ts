import { isDeepStrictEqual } from 'node:util'
import { FirnlakeError, unlessMissing } from '@firnlake/model/errors'
import { fileNameOf } from '@firnlake/model/storage/location'
import type { FileStatus } from '@firnlake/model/storage/storage'
import { type LogListing, type LogPlace, logPath, objectStoreOf, versionPath } from '../protocol/log-files.js'
import { type Commit, readCommit } from './commit-file.js'
import { LAST_COMMIT_FILE, readNote } from './lost-commits.js'
import type { DeltaState } from './state.js'

// Spark's default log stores check that a version is free, and then write it in a way that replaces a file. A commit of
// ours that lands in between is overwritten. On a disk, Spark has a draft in the log's folder from before its check until
// its rename. So a commit that is still ours once no draft of its version is left will stay so.

/** Spark's check and its write are moments apart, so only the latest few commits are at risk. */
const WATCHED_VERSIONS = 10
const POLL_MS = 2
const MAX_POLLS = 1000
/** An empty file whose ending, as that of Spark's own checksums, tells every handle that Spark writes to the table. */
const SPARK_MARK = '.firnlake-spark.crc'

/** A commit of ours that was reported as done. */
interface OwnCommit {
  readonly version: number
  readonly txnId: unknown
  readonly tableId: string
  readonly status: FileStatus
}

/** As much of a commit as tells it from another of the same version. */
export type CommitMark = Pick<Commit, 'version' | 'info'>

/** Keeps Spark from overwriting our commits where that is possible, and otherwise notices it. */
export class OverwriteWatch {
  readonly #place: LogPlace
  #own: readonly OwnCommit[] = []
  #hasSeenSpark = false
  #isCheckDue = false

  constructor(place: LogPlace) {
    this.#place = place
  }

  /** Waiting for Spark's drafts takes a listing for each commit, which other tables are spared. */
  get sharesDiskWithSpark(): boolean {
    return this.#hasSeenSpark && !objectStoreOf(this.#place)
  }

  /** Hadoop leaves a checksum beside each file on a disk, and Spark writes one for each version. */
  sawListing({ names }: LogListing): void {
    this.#hasSeenSpark ||= names.some((name) => name.endsWith('.crc'))
  }

  /** Call before thinning deletes part of a listed log, which may hold the last sign of Spark. */
  async rememberSpark(listing: LogListing): Promise<void> {
    this.sawListing(listing)
    if (!this.sharesDiskWithSpark || listing.names.includes(SPARK_MARK)) return
    const [{ storage }, mark] = [this.#place, logPath(this.#place, SPARK_MARK)]
    // Another process may have written it first. The flush fails if nobody has.
    await storage.write(mark, []).catch(() => undefined)
    await storage.flush([mark])
  }

  sawCommit(commit: Commit): void {
    this.#hasSeenSpark ||= isBySpark(commit)
  }

  /** The log is read from scratch when a file that was read before has changed. */
  sawReplay(): void {
    this.#isCheckDue = true
  }

  landed({ version, info }: Commit, { metadata }: DeltaState, status: FileStatus): void {
    this.#own = [
      ...this.ownCommitsUpTo(version - 1),
      { version, txnId: info?.txnId, tableId: metadata.id, status },
    ]
  }

  /** Our commits among the last few versions up to this one, oldest first. */
  ownCommitsUpTo(last: number): OwnCommit[] {
    return this.#own.filter(({ version }) => version <= last && version > last - WATCHED_VERSIONS)
  }

  /** Resolves once Spark can no longer replace a version that exists. */
  async outlastDrafts(version: number): Promise<void> {
    const { storage, runtime } = this.#place
    const start = `.${fileNameOf(versionPath(this.#place, version))}.`
    for (const name of await storage.list(logPath(this.#place))) {
      if (!name.startsWith(start) || !name.endsWith('.tmp')) continue
      const draft = logPath(this.#place, name)
      for (let polls = 0; await storage.stat(draft).catch(unlessMissing); polls++) {
        // Its writer has died or stalled. Without the draft, a stalled one fails instead of overwriting.
        if (polls < MAX_POLLS) await runtime.sleep(POLL_MS)
        else await storage.delete(draft)
      }
    }
  }

  /**
   * Whether Spark has replaced one of these commits since it was read. The state would then lack Spark's rows, and so
   * would its checkpoint. Ask after taking the last file's status, which shows any later replacement.
   */
  async hasReplacedAny(commits: readonly CommitMark[]): Promise<boolean> {
    if (!this.sharesDiskWithSpark) return false
    for (const commit of commits.slice(-WATCHED_VERSIONS))
      if (!isBySpark(commit) && (await this.#isReplaced(commit.version, commit.info?.txnId))) return true
    return false
  }

  /** Raises `LOG_GAP` if one of this handle's last commits, or the last that any handle noted, is now another's. */
  async requireOwnCommits(latest: DeltaState): Promise<void> {
    if (!this.#isCheckDue || !this.#hasSeenSpark) return
    const note = await readNote(this.#place, LAST_COMMIT_FILE, latest)
    const own = this.#own.filter(({ tableId }) => tableId === latest.metadata.id)
    for (const { version, txnId } of note?.txnId ? [...own, note] : own)
      if (await this.#isReplaced(version, txnId)) throw overwritten(this.#place, version)
    this.#isCheckDue = false
  }

  async #isReplaced(version: number, txnId: unknown): Promise<boolean> {
    const commit = await readCommit(this.#place, version)
    return commit !== undefined && !isDeepStrictEqual(commit.info?.txnId, txnId)
  }
}

function isBySpark({ info }: CommitMark): boolean {
  return String(info?.engineInfo).includes('Spark')
}

function overwritten(place: LogPlace, version: number): FirnlakeError {
  const note = objectStoreOf(place) ? '' : `delete ${logPath(place, LAST_COMMIT_FILE)}, `
  return new FirnlakeError(
    'LOG_GAP',
    `Another engine has overwritten version ${version} of ${place.name}, so the write that firnlake committed as that version is lost. Spark's default log stores can do that. To go on, ${note}open the table anew, with its catalog if it has one, and repeat that write.`,
    { table: place.name, file: versionPath(place, version), version },
  )
}
