import { readRecords } from '@firnlake/data/records/record-files'
import { mapInSteps } from '@firnlake/model/concurrency'
import { hasCode } from '@firnlake/model/errors'
import { type Json, stringifyJson } from '@firnlake/model/json'
import { fileNameOf } from '@firnlake/model/storage/location'
import { decodePath } from '../files/paths.js'
import { type Actions, actionsOf, collectAction } from '../protocol/actions.js'
import { type Checkpoint, damagedLog, type LogPlace, logPath } from '../protocol/log-files.js'
import { decodeActions } from './commit-file.js'
import { type DeltaState, initialState } from './state.js'

/** The folder, within the log's, for the sidecar files of version 2 checkpoints. */
export const SIDECAR_FOLDER = '_sidecars'

const FILE_COLUMNS = ['add', 'remove']
const PARSED_COLUMNS = ['stats_parsed', 'partitionValues_parsed']
const ALL_COLUMNS = [...FILE_COLUMNS, 'protocol', 'metaData', 'txn', 'domainMetadata', 'sidecar']

/**
 * The state that a checkpoint of any kind holds.
 * https://github.com/delta-io/delta/blob/master/PROTOCOL.md#checkpoint-specs
 */
export async function readCheckpoint(place: LogPlace, { version, files }: Checkpoint): Promise<DeltaState> {
  const actions = await readParts(place, files, ALL_COLUMNS)
  for (const name of actions.sidecars.map(sidecarName))
    await collectRecords(place, logPath(place, SIDECAR_FOLDER, name), FILE_COLUMNS, actions)
  return initialState(place, files[0]!, version, actions)
}

/** The names of the sidecars that a checkpoint needs. */
export async function sidecarsOf(place: LogPlace, { files }: Checkpoint): Promise<string[]> {
  return (await readParts(place, files, ['sidecar'])).sidecars.map(sidecarName)
}

/** A sidecar is always in the table's own folder, wherever the table was when its path was recorded. */
function sidecarName(path: string): string {
  return fileNameOf(decodePath(path))
}

async function readParts(
  place: LogPlace,
  files: readonly string[],
  columns: readonly string[],
): Promise<Actions> {
  const [first = ''] = files
  if (first.endsWith('.json')) return decodeActions(place, first, await place.storage.read(first))
  const actions = actionsOf()
  for (const file of files) await collectRecords(place, file, columns, actions)
  return actions
}

async function collectRecords(
  place: LogPlace,
  file: string,
  columns: readonly string[],
  into: Actions,
): Promise<void> {
  try {
    for await (const records of readRecords(place.storage, file, columns))
      await mapInSteps(records, (record) => collectAction(toJson(record), into))
  } catch (error) {
    if (hasCode(error, 'FILE_NOT_FOUND', 'STORAGE_FAILED', 'UNSUPPORTED_FEATURE')) throw error
    throw damagedLog(place, file, (hasCode(error, 'CORRUPT_DATA_FILE') && error.cause) || error)
  }
}

/** A checkpoint's row as the JSON of its action. Statistics that are only in `stats_parsed` become `stats`. */
function toJson(value: unknown): Json {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : value
  if (typeof value !== 'object' || value === null) return value as Json
  if (value instanceof Uint8Array) return null
  if (Array.isArray(value)) return value.map(toJson)
  if (value instanceof Map) return Object.fromEntries(Array.from(value, ([key, item]) => [key, toJson(item)]))
  const members: Record<string, Json> = {}
  for (const key of Object.keys(value)) {
    const member = (value as Record<string, unknown>)[key]
    if (member !== null && !PARSED_COLUMNS.includes(key) && key !== '__proto__') members[key] = toJson(member)
  }
  const { stats_parsed: parsed } = value as { stats_parsed?: unknown }
  if (parsed) members.stats ??= stringifyJson(toJson(parsed))
  return members
}
