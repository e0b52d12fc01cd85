import { isDeepStrictEqual } from 'node:util'
import { getOrCreate } from '@firnlake/model/collections'
import { mapInSteps } from '@firnlake/model/concurrency'
import { throwIfAborted, unlessMissing } from '@firnlake/model/errors'
import { type JsonObject, textMembers } from '@firnlake/model/json'
import { folderValues } from '@firnlake/model/partition/partition-path'
import { operationOf, REPLACE_TABLE } from '../commit/operation.js'
import { decodePath, filePathKey, resolvePath } from '../files/paths.js'
import { readCheckpoint } from '../log/checkpoint-reader.js'
import type { DeltaLog } from '../log/delta-log.js'
import { readSteps } from '../log/kept-segment.js'
import { readCommits } from '../log/replay.js'
import { type DeltaState, logicalFileKey } from '../log/state.js'
import { type Actions, type Add, actionsOf, type Remove } from '../protocol/actions.js'
import type { DefiningActions } from '../table/definition.js'

/** A data or change file that the log or the kept history names. */
export interface ListedFile {
  readonly path: string
  /** The table's definition where the file is first named. */
  readonly table: DefiningActions
  /** By `logicalFileKey`, an action for each deletion vector that it has had, and for having none. */
  readonly variants: Map<string, Add>
  /** The last version that is known to add it. Absent if only its tombstone is left. */
  addedAt?: number
  /** Whether any of its actions has statistics that hold values. */
  hasBounds: boolean
  /** Whether it belongs to a change data feed. */
  isChangeFile?: boolean
}

/** What a commit, a checkpoint or a kept version has of the table's files. */
export interface Step {
  readonly version: number
  readonly info: JsonObject | undefined
  readonly added: readonly ListedFile[]
  readonly removed: readonly ListedFile[]
  /** Whether `added` are all of the version's files. */
  readonly isWhole: boolean
}

/** Every file that any version of a table names, up to its latest. */
export class Survey {
  readonly latest: DeltaState
  /** By `filePathKey`. */
  readonly files: Map<string, ListedFile> = new Map()
  /** Oldest first. */
  readonly steps: Step[] = []
  /** Oldest first. */
  readonly definitions: DefiningActions[] = []
  /** The last version that replaced the table, with its schema. */
  replacedAt = 0
  readonly #location: string

  /** Reads the kept history and the whole log. A damaged file there raises its error, since it may name any file. */
  static async of(log: DeltaLog, latest: DeltaState, signal: AbortSignal | undefined): Promise<Survey> {
    const survey = new Survey(log.location, latest)
    for (const id of await segmentIds(log, latest))
      for (const [index, { commit, bridge }] of (await readSteps(log, id)).entries()) {
        if (bridge) await survey.#note(commit.version, bridge, index === 0)
        await survey.#note(commit.version, commit)
      }

    const listing = await log.refreshListing()
    const checkpoints = listing.checkpoints.filter(({ version }) => version <= latest.version)
    const noteCheckpoint = async (): Promise<boolean> => {
      // It may have been cleaned up, or have lost its sidecars to another engine's clean-up.
      const state = await readCheckpoint(log, checkpoints.shift()!).catch(unlessMissing)
      if (state) await survey.#noteState(state)
      return state !== undefined
    }
    // A log that has been cleaned has its definition from a checkpoint, which may come after its first commit.
    while (listing.commits[0] !== 0 && checkpoints.length > 0 && !(await noteCheckpoint()));
    for await (const [version, commit] of readCommits(log, listing.commits[0] ?? Infinity, latest.version)) {
      throwIfAborted(signal)
      while (checkpoints[0] && checkpoints[0].version < version) await noteCheckpoint()
      if (commit) await survey.#note(version, commit)
    }
    while (checkpoints.length > 0) await noteCheckpoint()
    await survey.#noteState(latest)
    return survey
  }

  private constructor(location: string, latest: DeltaState) {
    this.#location = location
    this.latest = latest
  }

  /** The versions that have one of these files. */
  versionsWith(files: Pick<ReadonlySet<ListedFile>, 'has'>): number[] {
    const [versions, live] = [new Map<number, boolean>(), new Set<ListedFile>()]
    for (const { version, added, removed, isWhole } of this.steps) {
      if (isWhole) live.clear()
      for (const file of removed) live.delete(file)
      for (const file of added) if (files.has(file)) live.add(file)
      versions.set(version, live.size > 0)
    }
    return [...versions].flatMap(([version, hasOne]) => (hasOne ? version : []))
  }

  #noteState(state: DeltaState): Promise<void> {
    const [{ version, protocol, metadata }, { live, tombstones }] = [state, state.files()]
    const files = { adds: [...live.values()], removes: [...tombstones.values()] }
    return this.#note(version, actionsOf({ protocol, metadata, ...files }), true)
  }

  async #note(version: number, actions: Actions, isWhole = false): Promise<void> {
    const { info, metadata, adds, removes, changeFiles = [] } = actions
    const isOverwrite = textMembers(info?.operationParameters).mode === 'Overwrite'
    if (metadata && (isOverwrite || operationOf(actions)?.includes(REPLACE_TABLE))) this.replacedAt = version
    const table = this.#define(actions)
    const list = (add: Add): ListedFile => this.#list(table, add)
    const added = await mapInSteps(adds, list)
    const changes = changeFiles.map((add) => Object.assign(list(add), { isChangeFile: true }))
    for (const file of [...added, ...changes]) file.addedAt = Math.max(version, file.addedAt ?? 0)
    const removed = await mapInSteps(removes, (remove) => list(asAdd(remove)))
    this.steps.push({ version, info, added, removed, isWhole })
  }

  #define(actions: Partial<DefiningActions>): DefiningActions {
    const last = this.definitions.at(-1) ?? this.latest
    const { protocol = last.protocol, metadata = last.metadata } = actions
    if (last === this.latest || !isDeepStrictEqual({ protocol, metadata }, last))
      this.definitions.push({ protocol, metadata })
    return this.definitions.at(-1)!
  }

  #list(table: DefiningActions, add: Add): ListedFile {
    const file = getOrCreate(this.files, filePathKey(add.path), () => ({
      path: resolvePath(this.#location, add.path),
      table,
      variants: new Map(),
      hasBounds: false,
    }))
    getOrCreate(file.variants, logicalFileKey(add), () => add)
    file.hasBounds ||= /"m(in|ax)Values":\s*\{\s*"/.test(add.stats ?? '')
    return file
  }
}

/** The segments of the history that thinning has kept, oldest first. */
export async function segmentIds(log: DeltaLog, latest: DeltaState): Promise<string[]> {
  log.kept.clear()
  return [...new Set((await log.kept.historyAt(latest))?.versions.map(({ segment }) => segment))]
}

/** As much as a removal tells of its file. Early writers left the partition values out of it. */
export function asAdd({
  path,
  partitionValues,
  size = 0,
  stats,
  deletionVector,
}: Omit<Remove, 'dataChange'>): Add {
  return {
    path,
    partitionValues: partitionValues ?? Object.fromEntries(folderValues(decodePath(path))),
    size,
    stats,
    deletionVector,
    modificationTime: 0,
    dataChange: false,
  }
}
