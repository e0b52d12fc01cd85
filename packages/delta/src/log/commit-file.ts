import { isUtf8 } from 'node:buffer'
import { asBuffer } from '@firnlake/model/bytes'
import { unlessMissing } from '@firnlake/model/errors'
import { parseJson, stringifyJson } from '@firnlake/model/json'
import { type Actions, actionLines, actionsOf, collectAction } from '../protocol/actions.js'
import { damagedLog, type LogPlace, versionPath } from '../protocol/log-files.js'
import { damageOf, withChecksum } from './commit-checksum.js'

/** One entry of the log. */
export interface Commit extends Actions {
  readonly version: number
}

/** A commit as it was read. */
export interface StoredCommit extends Commit {
  /** Of its file, in bytes. */
  readonly size: number
}

/** A version's commit, or `undefined` if the log has none. */
export async function readCommit(place: LogPlace, version: number): Promise<StoredCommit | undefined> {
  const file = versionPath(place, version)
  const bytes = await place.storage.read(file).catch(unlessMissing)
  return bytes && { version, size: bytes.length, ...decodeActions(place, file, bytes) }
}

/**
 * Reads a file with one action on each line.
 * https://github.com/delta-io/delta/blob/master/PROTOCOL.md#delta-log-entries
 */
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
  const damage = damageOf(lines, actions)
  if (damage) throw damagedLog(place, file, damage)
  return actions
}

/** The bytes of a commit, which must have a `commitInfo`. */
export function encodeActions(actions: Actions): Uint8Array {
  return Buffer.from(`${withChecksum(actionLines(actions).map(stringifyJson)).join('\n')}\n`)
}

/** The time that a commit records for itself, in a table with in-commit timestamps. */
export function inCommitTimestamp({ info }: Actions): number | undefined {
  return typeof info?.inCommitTimestamp === 'number' ? info.inCommitTimestamp : undefined
}
