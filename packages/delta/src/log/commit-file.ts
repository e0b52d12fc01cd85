import { isUtf8 } from 'node:buffer'
import { asBuffer, parseJson, stringifyJson, unlessMissing } from '@firnlake/format/internal'
import { type Actions, actionLines, actionsOf, collectAction } from './actions.js'
import { damagedLog, type LogPlace, versionPath } from './log-files.js'

/** One entry of the log. */
export interface Commit extends Actions {
  readonly version: number
}

/** A version's commit, or `undefined` if the log has none. */
export async function readCommit(place: LogPlace, version: number): Promise<Commit | undefined> {
  const file = versionPath(place, version)
  const bytes = await place.storage.read(file).catch(unlessMissing)
  return bytes && { version, ...decodeActions(place, file, bytes) }
}

/** Reads a file with one action on each line. */
export function decodeActions(place: LogPlace, file: string, bytes: Uint8Array): Actions {
  if (!isUtf8(bytes)) throw damagedLog(place, file, 'it is not UTF-8 text')
  const lines = asBuffer(bytes)
    .toString()
    .replace(/^\uFEFF/, '')
    .split('\n')
  if (lines.every((line) => line.trim() === '')) throw damagedLog(place, file, 'it is empty')
  const actions = actionsOf()
  for (const [index, line] of lines.entries()) {
    try {
      if (line.trim() !== '') collectAction(parseJson(line), actions)
    } catch (cause) {
      throw damagedLog(place, file, new Error(`on line ${index + 1}, ${(cause as Error).message}`, { cause }))
    }
  }
  return actions
}

/** The bytes of a commit. */
export function encodeActions(actions: Actions): Uint8Array {
  return Buffer.from(`${actionLines(actions).map(stringifyJson).join('\n')}\n`)
}

/** The time that a commit records for itself, in a table with in-commit timestamps. */
export function inCommitTimestamp({ info }: Actions): number | undefined {
  return typeof info?.inCommitTimestamp === 'number' ? info.inCommitTimestamp : undefined
}
