import { isDeepStrictEqual } from 'node:util'
import { FirnlakeError, hasCode, ignoring, unlessMissing } from '@firnlake/model/errors'
import type { Runtime } from '@firnlake/model/runtime'
import { fileNameOf } from '@firnlake/model/storage/location'
import type { FileStatus, ObjectStore, Storage } from '@firnlake/model/storage/storage'
import { MS_IN } from '@firnlake/model/units'
import { LRUCache } from 'lru-cache'
import pLimit, { type LimitFunction } from 'p-limit'
import {
  commitVersion,
  type LogListing,
  type LogPlace,
  listLog,
  logPath,
  objectStoreOf,
  STORED_LEASE_FILE,
  versionInName,
  versionPath,
} from '../protocol/log-files.js'
import { deltaSettings } from '../table/settings.js'
import { type Commit, readCommit, type StoredCommit } from './commit-file.js'
import { DamageWatch } from './damage-watch.js'
import { erasureId, isErasing, PLAN_PREFIX } from './erasure-id.js'
import { thinnedBefore } from './kept-history.js'
import { KeptVersions } from './kept-versions.js'
import { evidenceAfter, LAST_COMMIT_FILE, lostCommits, notedVersion } from './lost-commits.js'
import { type CommitMark, OverwriteWatch } from './overwrite-watch.js'
import { readCommits, replay, replayUntilSteady } from './replay.js'
import type { DeltaState } from './state.js'

const MAX_CACHED_ACTIONS = 10_000
/** A handle that is further behind than this does better to start from a checkpoint. */
const MAX_COMMITS_TO_FOLLOW = 500
/** A shorter log is listed on every refresh. A log of n files is listed at most once in n milliseconds. */
const SHORT_LOG_FILES = 32
const RECENT_MS = 1000
/** No object store takes this many commits to one table in `RECENT_MS`. */
const MAX_COMMITS_IN_RECENT = 1000
/** While the last commit is by this handle's own writer, the log is listed no more often than this. */
const WRITER_LISTING_MS = 6 * MS_IN.hour

/** A state, with the status of its commit or checkpoint file. If that file changes, the state is out of date. */
export interface StampedState {
  readonly state: DeltaState
  readonly file: string
  readonly status: FileStatus
}

/** A table's log, with the last state that was read of it. Any number of these may be open on one table. */
export class DeltaLog implements LogPlace {
  readonly name: string
  readonly location: string
  readonly storage: Storage
  readonly runtime: Runtime
  /** On an object store, this handle's commits queue here. Racing each other, n would take n² round trips. */
  readonly commitQueue: LimitFunction = pLimit(1)
  readonly overwrites: OverwriteWatch = new OverwriteWatch(this)
  readonly kept: KeptVersions = new KeptVersions(this)
  /** Whether the last listing had an object store's commit lease. */
  showsLease = false
  #head: StampedState | undefined
  /** The version at which the head was last read from scratch, and the `erasureId` that it had. */
  #loaded = { version: 0, erasure: 0 }
  /** The last version that a writer committed through this handle. */
  #writerVersion = -1
  /** The earlier version that was read last, and the head's `erasureId` before that. */
  #past: { readonly stamped: StampedState; readonly erasure: number } | undefined
  #loading: Promise<void> | undefined
  /** The last version that is known to be on disk. */
  #flushed: StampedState | undefined
  /** When the head was last known to be the latest. */
  #seenMs = -Infinity
  #lastListing = { atMs: 0, fileCount: 0 }
  /** The last listing, until a write has checked it for lost commits. */
  #unchecked: LogListing | undefined
  readonly #watch = new DamageWatch(this)
  /** Recent commits, so that a writer that lost a race checks for conflicts without reading them again. */
  readonly #recent = new LRUCache<number, Commit>({
    maxSize: MAX_CACHED_ACTIONS,
    sizeCalculation: ({ adds, removes }) => 10 + adds.length + removes.length,
  })

  constructor({ name, location, storage, runtime }: LogPlace) {
    this.name = name
    this.location = location
    this.storage = storage
    this.runtime = runtime
  }

  /** The latest version. After the first call, only the commits since the last are read. */
  async latest(): Promise<DeltaState> {
    return (await this.head()).state
  }

  /** The latest version when the log was last read. */
  get lastSeen(): DeltaState | undefined {
    return this.#head?.state
  }

  /** As `latest`, with its commit's file. */
  async head(): Promise<StampedState> {
    // A load that another caller began may miss commits made before this call, so newer ones are still looked for.
    if (this.#loading) await this.#loading.catch(() => undefined)
    const followed = this.#head && (await this.#follow(this.#head))
    // Following only ever adds tombstones. A checkpoint lacks those of the files that thinning has deleted since.
    const { version, erasure } = this.#loaded
    if (followed && thinnedBefore(followed.state) <= version && erasureId(followed.state) === erasure)
      return followed
    const loading = this.#load(undefined)
    const settled = loading.then(() => undefined)
    this.#loading = settled
    settled.catch(() => undefined)
    return loading.finally(() => {
      if (this.#loading === settled) this.#loading = undefined
    })
  }

  /**
   * As `head`, for a write. Raises `LOG_GAP` if the log has lost its last commits: the write would reuse their version
   * numbers, and a vacuum would take their files for orphans. Reads need no such check.
   *
   * @param recheck How many of the last commits to check for damage. After a listing, all since the checkpoint are.
   */
  async wholeHead(recheck = 0): Promise<StampedState> {
    for (;;) {
      const head = await this.#undamagedHead(recheck)
      if (!this.overwrites.sharesDiskWithSpark || head === this.#flushed) return head
      // Nothing may build on another writer's commit while Spark can still replace it.
      await this.overwrites.outlastDrafts(head.state.version)
      if (await this.#isIntact(head)) return head
    }
  }

  async #undamagedHead(recheck: number): Promise<StampedState> {
    const head = await this.head()
    await this.overwrites.requireOwnCommits(head.state)
    const [{ state }, listing] = [head, this.#unchecked]
    if (!(await this.#watch.isReplayable(state, listing ? Infinity : recheck))) return this.reload()
    const evidence = listing ? await evidenceAfter(this, listing, state) : []
    const reached = evidence.reduce(
      (most, { version }) => Math.max(most, version),
      this.#watch.furthestOf(state),
    )
    // Most often, another commit has landed since `head` was read.
    const latest = reached > state.version ? await this.head() : head
    if (reached > latest.state.version) return this.reload()
    if (this.#unchecked === listing) this.#unchecked = undefined
    return latest
  }

  /** As `wholeHead`, but reads the log from scratch, and so finds any damage that a new handle would. */
  async reload(): Promise<StampedState> {
    // The evidence is gathered before the log is loaded, or a commit that lands in between would seem lost.
    const known = await this.latest()
    const seen = this.#watch.furthestOf(known)
    const evidence = await evidenceAfter(this, await this.refreshListing(), known)
    const head = await this.#load(undefined)
    const { version, metadata } = head.state
    const later = evidence.filter((each) => each.version > version)
    if (metadata.id === known.metadata.id && (later.length > 0 || seen > version))
      throw lostCommits(this, version, later, seen)
    await this.overwrites.requireOwnCommits(head.state)
    return head
  }

  /** As `wholeHead`, but reuses a head seen within the last second. A commit on a stale head just loses its race. */
  async recentHead(): Promise<StampedState> {
    const isRecent = Math.abs(this.runtime.now() - this.#seenMs) <= RECENT_MS
    const head = isRecent && !this.#unchecked ? this.#head : undefined
    // A writer could thin a very short log past that head within the second, and then the commit would not lose.
    const isSafe =
      head && deltaSettings.maxLogVersions(head.state.metadata.configuration) >= MAX_COMMITS_IN_RECENT
    return isSafe ? head : this.wholeHead()
  }

  /** Any version that the log can rebuild, or that thinning has kept. Walking forward reads each commit once. */
  async at(version: number): Promise<DeltaState> {
    if (this.#wasThinned(version) && version < (await this.kept.horizon())) return this.kept.at(version)
    return this.#replayTo(version).catch(async (error) => {
      const isGone = hasCode(error, 'SNAPSHOT_EXPIRED', 'LOG_GAP', 'FILE_NOT_FOUND')
      if (isGone && version < (await this.kept.horizon())) return this.kept.at(version)
      throw error
    })
  }

  /** Call before travelling back. An erasure may have rewritten the versions that this handle has cached. */
  async noticeErasures(): Promise<void> {
    if (this.#head || this.#past) await this.latest().catch(ignoring('CORRUPT_LOG', 'LOG_GAP'))
  }

  /** Whether a version is known to be before the horizon. Any file that the log still has for it no longer counts. */
  #wasThinned(version: number): boolean {
    return this.#head !== undefined && version < thinnedBefore(this.#head.state)
  }

  async #replayTo(version: number): Promise<DeltaState> {
    const erasure = erasureId(this.lastSeen)
    const past = this.#past?.erasure === erasure && !isErasing(this.lastSeen) ? this.#past.stamped : undefined
    for (const known of [this.#head, past]) {
      if (!known || ![0, 1].includes(version - known.state.version) || !(await this.#isIntact(known)))
        continue
      if (known.state.version === version) return known.state
      const commit = await this.commit(version)
      const next = commit && (await this.#stamp(known.state.apply(commit)))
      if (!next) continue
      this.#past = { stamped: next, erasure }
      return next.state
    }
    return (await this.#load(version)).state
  }

  /** One version's commit, unless it has been cleaned up or thinned away. */
  async commit(version: number): Promise<Commit | undefined> {
    const isThinned = this.#wasThinned(version)
    const commit = isThinned ? undefined : (this.#recent.get(version) ?? (await readCommit(this, version)))
    return commit ?? (await this.kept.read(version))?.commit
  }

  /** Takes note of a commit that this process made and flushed. */
  landed(commit: Commit, after: StampedState, isByWriter: boolean): void {
    if (isByWriter) this.#writerVersion = commit.version
    this.#remember({ ...commit, size: after.status.size })
    this.overwrites.landed(commit, after.state, after.status)
    this.#advance(after)
    this.#flushed = after
  }

  /** The version of the newest checkpoint that this handle knows of, or 0. */
  get lastCheckpoint(): number {
    return Math.max(0, this.#watch.checkpointBy(this.#head?.state.version ?? 0))
  }

  /** Takes note of a checkpoint that no listing has shown yet. */
  sawCheckpoint(version: number): void {
    this.#watch.sawCheckpoint(version)
  }

  /** Makes a version survive a power cut. A commit is visible before its writer flushes it, and writers can die. */
  async flush(head: StampedState): Promise<void> {
    if (head === this.#flushed) return
    await this.storage.flush([head.file]).catch(async (error) => {
      // If the file was cleaned up, the clean-up flushed a later checkpoint first.
      if (await this.#status(head.file)) throw error
    })
    this.#flushed = head
  }

  /** Makes every version that this handle has read survive a power cut. */
  async flushSeen(): Promise<void> {
    if (this.#head) await this.flush(this.#head)
  }

  /** Lists the folder, and keeps the listing for the next write to check for damage. A log without versions raises `TABLE_NOT_FOUND`. */
  async refreshListing(): Promise<LogListing> {
    const listing = await this.#refreshListing()
    if (listing.latest >= 0) return listing
    throw new FirnlakeError(
      'TABLE_NOT_FOUND',
      `There is no Delta Lake log in ${this.location}, where ${this.name} should be. Restore the folder, or drop the table.`,
      { table: this.name, file: this.location },
    )
  }

  /** Reads the commits after a known head. `undefined` if the log has to be listed and loaded from scratch. */
  async #follow(known: StampedState): Promise<StampedState | undefined> {
    const store = objectStoreOf(this)
    if (store) return this.#followByListing(store, known)
    let { state } = known
    const commits: StoredCommit[] = []
    for (let commit = await readCommit(this, state.version + 1); commit; ) {
      if (commits.push(commit) > MAX_COMMITS_TO_FOLLOW) return undefined
      state = state.apply(commit)
      commit = await readCommit(this, state.version + 1)
    }
    // Our clean-up deletes oldest first, so while the known commit exists, it has deleted no later commit.
    if (!(await this.#isIntact(known)) || (await this.#hasHoleAfter(state))) return undefined
    const head = commits.length > 0 ? await this.#stamp(state) : known
    if (await this.overwrites.hasReplacedAny(commits)) return undefined
    for (const commit of commits) this.#remember(commit)
    return head && this.#followed(known, head)
  }

  /** `#follow` for an object store, where one listing from the known commit on saves several round trips. */
  async #followByListing(store: ObjectStore, known: StampedState): Promise<StampedState | undefined> {
    let { state } = known
    // The listing starts a little earlier where that shows whether our last commits are still ours.
    const own = this.overwrites.ownCommitsUpTo(state.version)
    const listed = (
      await store.listAfter(logPath(this), fileNameOf(versionPath(this, (own[0] ?? state).version, '')))
    ).map((status) => ({ status, name: fileNameOf(status.location) }))
    this.showsLease = listed.some(({ name }) => name === STORED_LEASE_FILE)
    const stamp = listed.find(({ name }) => name === fileNameOf(known.file))
    if (!isSameFile(stamp?.status, known.status)) return undefined
    const isReplaced = ({ name, status }: (typeof listed)[number]): boolean =>
      own.some((each) => each.version === commitVersion(name) && !isSameFile(status, each.status))
    if (listed.some(isReplaced)) return undefined
    const latest = listed.reduce((last, { name }) => Math.max(last, versionInName(name) ?? -1), state.version)
    if (latest === state.version) return this.#advance(known)
    const last = listed.find(({ name }) => commitVersion(name) === latest)
    if (!last || latest - state.version > MAX_COMMITS_TO_FOLLOW) return undefined
    for await (const [, commit] of readCommits(this, state.version + 1, latest)) {
      if (!commit) return undefined
      state = state.apply(commit)
      this.#remember(commit)
    }
    return this.#followed(known, { state, file: last.status.location, status: last.status })
  }

  /** A state that has followed an erasure's commit still has the old tombstones, so no caller may get hold of it. */
  #followed(known: StampedState, head: StampedState): StampedState | undefined {
    return erasureId(head.state) === erasureId(known.state) ? this.#advance(head) : undefined
  }

  /**
   * Whether commits are missing between this version and a later one, through damage or another engine's clean-up.
   * `LAST_COMMIT_FILE` shows our own later commits at once. Those of other engines show in a periodic listing.
   */
  async #hasHoleAfter(state: DeltaState): Promise<boolean> {
    const { version } = state
    const has = async (wanted: number): Promise<boolean> =>
      (await this.#status(versionPath(this, wanted))) !== undefined
    const { atMs, fileCount } = this.#lastListing
    const pauseMs = fileCount < SHORT_LOG_FILES ? 0 : fileCount
    const isOwn = version === this.#writerVersion
    const isDue = Math.abs(this.runtime.now() - atMs) >= Math.max(pauseMs, isOwn ? WRITER_LISTING_MS : 0)
    if (!isDue) {
      const goesOn = (await notedVersion(this, LAST_COMMIT_FILE, state)) > version || (await has(version + 2))
      if (!goesOn || (await has(version + 1))) return false
    }
    return (await this.#refreshListing()).latest > version && !(await has(version + 1))
  }

  #remember(commit: StoredCommit): void {
    this.#recent.set(commit.version, commit)
    this.#sawCommit(commit)
  }

  #sawCommit(commit: StoredCommit): void {
    this.#watch.sawCommit(commit.version, commit.size)
    this.overwrites.sawCommit(commit)
  }

  async #refreshListing(): Promise<LogListing> {
    const listing = await listLog(this)
    this.#lastListing = { atMs: this.runtime.now(), fileCount: listing.names.length }
    this.#unchecked = listing
    this.showsLease = listing.names.includes(STORED_LEASE_FILE)
    this.#watch.sawListing(listing)
    this.overwrites.sawListing(listing)
    return listing
  }

  /** Of two states of one version the first is kept, since it may have reconciled its files already. */
  #advance(head: StampedState): StampedState {
    this.#seenMs = this.runtime.now()
    this.#watch.sawHead(head.state)
    if (!this.#head || head.state.version > this.#head.state.version) this.#head = head
    return this.#head
  }

  /** Replays the log. A clean-up may delete files that a listing showed, so it tries again if the listing changed. */
  async #load(wanted: number | undefined): Promise<StampedState> {
    const erasure = erasureId(this.lastSeen)
    for (let listing = await this.refreshListing(), attempt = 1; ; attempt++) {
      const version = wanted ?? listing.latest
      if (version > listing.latest) throw versionNotFound(this, version, listing.latest)
      try {
        const read: CommitMark[] = []
        const isRewritten = wanted !== undefined && listing.names.some((name) => name.startsWith(PLAN_PREFIX))
        const state = await (isRewritten ? replayUntilSteady : replay)(this, listing, version, (commit) => {
          this.#sawCommit(commit)
          read.push({ version: commit.version, info: commit.info })
        })
        const checkpoint = listing.checkpoints.find((each) => each.version === version)?.files[0]
        const file = (await this.#status(versionPath(this, version))) ? undefined : checkpoint
        const found = file ?? versionPath(this, version)
        const loaded = { state, file: found, status: await this.storage.stat(found) }
        this.#recent.clear()
        if (await this.overwrites.hasReplacedAny(read)) continue
        this.overwrites.sawReplay()
        this.#watch.sawHead(state)
        if (wanted === undefined) this.#adopt(loaded)
        else this.#past = { stamped: loaded, erasure }
        return loaded
      } catch (error) {
        if (!hasCode(error, 'LOG_GAP', 'FILE_NOT_FOUND', 'SNAPSHOT_EXPIRED') || attempt >= 5) throw error
        const again = await this.refreshListing()
        if (
          isDeepStrictEqual(again.checkpoints, listing.checkpoints) &&
          again.commits[0] === listing.commits[0]
        )
          throw error
        listing = again
      }
    }
  }

  #adopt(head: StampedState): void {
    const erasure = erasureId(head.state)
    if (erasure !== this.#loaded.erasure) this.kept.clear()
    this.#head = head
    this.#loaded = { version: head.state.version, erasure }
  }

  async #stamp(state: DeltaState): Promise<StampedState | undefined> {
    const file = versionPath(this, state.version)
    const status = await this.#status(file)
    return status && { state, file, status }
  }

  /** False once the file was cleaned up, or the table deleted and made again. */
  async #isIntact({ file, status }: StampedState): Promise<boolean> {
    return isSameFile(await this.#status(file), status)
  }

  #status(file: string): Promise<FileStatus | undefined> {
    return this.storage.stat(file).catch(unlessMissing)
  }
}

/** Compares ETags if it can: an object store's times are coarse, and differ between a listing and a read. */
function isSameFile(now: FileStatus | undefined, before: FileStatus): boolean {
  if (now?.size !== before.size) return false
  return now.tag && before.tag ? now.tag === before.tag : now.modifiedMs === before.modifiedMs
}

/** The error for a version after the latest. */
export function versionNotFound({ name: table }: LogPlace, version: number, latest: number): FirnlakeError {
  return new FirnlakeError(
    'SNAPSHOT_NOT_FOUND',
    `Table ${table} has no version ${version}. Its latest is ${latest}.`,
    { table, version },
  )
}
