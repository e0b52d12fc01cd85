import { mapInSteps } from '@firnlake/model/concurrency'
import { type JsonObject, parseJson, stringifyJson } from '@firnlake/model/json'
import { type Actions, actionLines, actionsOf, collectAction } from '../protocol/actions.js'
import type { LogPlace } from '../protocol/log-files.js'
import type { Commit } from './commit-file.js'
import { historyPath, packText, readPacked } from './kept-history.js'
import { DeltaState } from './state.js'

// A segment has one action on each line, as a commit does. A line such as {"commit":7} or {"bridge":7} says what the
// actions after it are.

/** One version in a segment. */
export interface SegmentStep {
  readonly commit: Commit
  /** What leads to this version from the step before, or from nothing. Absent if the commit alone does. */
  readonly bridge?: Actions
}

/** The versions in a segment, by number. */
export type Segment = ReadonlyMap<number, { readonly commit: Commit; readonly state: DeltaState }>

/** The bytes of a segment. */
export async function encodeSegment(steps: readonly SegmentStep[]): Promise<Uint8Array> {
  const lines = steps.flatMap(({ commit, bridge }): JsonObject[] => [
    { commit: commit.version },
    ...actionLines(commit),
    ...(bridge ? [{ bridge: commit.version }, ...actionLines(bridge)] : []),
  ])
  return packText(await mapInSteps(lines, (line) => stringifyJson(line)))
}

/** The steps in the segment of a pass. */
export async function readSteps(place: LogPlace, id: string): Promise<SegmentStep[]> {
  const steps: { commit: Commit; bridge?: Actions }[] = []
  const text = await readPacked(place, historyPath(place, id, 'segment'))
  await mapInSteps(text.split('\n'), (line) => {
    const [json, step] = [parseJson(line) as JsonObject, steps.at(-1)!]
    if ('commit' in json) steps.push({ commit: { ...actionsOf(), version: Number(json.commit) } })
    else if ('bridge' in json) step.bridge = actionsOf()
    else collectAction(json, step.bridge ?? step.commit)
  })
  return steps
}

/** Reads the segment of a pass. */
export async function readSegment(place: LogPlace, id: string): Promise<Segment> {
  const steps = await readSteps(place, id)
  let state: DeltaState | undefined
  return new Map(
    steps.map(({ commit, bridge = commit }) => {
      state = state ? state.apply(bridge, commit.version) : DeltaState.first(commit.version, bridge)
      return [commit.version, { commit, state }]
    }),
  )
}
