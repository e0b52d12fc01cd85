import { writeRecords } from '@firnlake/data/records/record-files'
import { mapInSteps } from '@firnlake/model/concurrency'
import { unlessMissing } from '@firnlake/model/errors'
import { stringifyJson } from '@firnlake/model/json'
import type { ParquetCodec } from '@firnlake/model/properties/table-properties'
import type { Field } from '@firnlake/model/schema/types'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { FileWriter } from '@firnlake/model/storage/storage'
import { actionLines, actionsOf } from '../protocol/actions.js'
import {
  draftPath,
  LAST_CHECKPOINT_FILE,
  type LogPlace,
  listLog,
  logPath,
  objectStoreOf,
  versionPath,
} from '../protocol/log-files.js'
import { definitionOf } from '../table/definition.js'
import { deltaSettings } from '../table/settings.js'
import { checkpointFields, parsedColumns } from './checkpoint-schema.js'
import { HISTORY_APP_ID } from './kept-history.js'
import { rethrowUnlessDraftLost } from './log-cleanup.js'
import type { DeltaState } from './state.js'

/**
 * Writes a classic checkpoint, which the protocol allows in every table, and points `_last_checkpoint` at it.
 * https://github.com/delta-io/delta/blob/master/PROTOCOL.md#checkpoints-1
 */
export async function writeCheckpoint(
  place: LogPlace,
  state: DeltaState,
  nowMs: number = place.runtime.now(),
): Promise<void> {
  const { storage } = place
  const { version } = state
  const contents = await contentsOf(place, state, nowMs)
  const { fields, records, codec, fileCount } = contents
  const file = versionPath(place, version, '.checkpoint.parquet')
  const hintFor = (sizeInBytes: number): Uint8Array[] => [
    Buffer.from(stringifyJson({ version, size: records.length, sizeInBytes, numOfAddFiles: fileCount })),
  ]

  const store = objectStoreOf(place)
  if (store) {
    const bytes = await bytesOf(file, contents)
    if ((await isSuperseded(place, version)) || !(await store.putIfAbsent(file, bytes))) return
    // An erasure may have ended while this was on its way, and then it has the erased rows' bounds. A log that starts here needs it.
    if ((await isSuperseded(place, version)) && (await hasCommit(place, Math.max(0, version - 1))))
      return storage.delete(file)
    return storage.write(logPath(place, LAST_CHECKPOINT_FILE), hintFor(bytes.length))
  }

  const drafts = new StagedFiles(storage)
  const [draft, hintDraft] = [draftPath(place), draftPath(place)]
  try {
    const sizeInBytes = await writeRecords(draft, drafts.create(draft), fields, records, codec)
    await drafts.write(hintDraft, hintFor(sizeInBytes))
    try {
      await StagedFiles.flush([drafts])
      if ((await isSuperseded(place, version)) || !(await storage.publish(draft, file))) return
    } catch (error) {
      // Another process's clean-up deletes every draft, even that of a checkpoint which is still wanted.
      await rethrowUnlessDraftLost(place, draft, error)
      if (await hasCommit(place, version)) await writeCheckpoint(place, state, nowMs)
      return
    }
    // Other engines trust `_last_checkpoint`, and clean-up deletes commits, so the checkpoint is made durable first.
    await storage.flush([file])
    await storage
      .publish(hintDraft, logPath(place, LAST_CHECKPOINT_FILE), { replace: true })
      .catch((error) => rethrowUnlessDraftLost(place, hintDraft, error))
  } finally {
    await drafts.discard()
  }
}

/** The bytes of a classic checkpoint in which no tombstone has expired. */
export async function encodeCheckpoint(place: LogPlace, state: DeltaState): Promise<Uint8Array> {
  return bytesOf(versionPath(place, state.version, '.checkpoint.parquet'), await contentsOf(place, state, 0))
}

interface Contents {
  readonly fields: readonly Field[]
  readonly records: readonly object[]
  readonly codec: ParquetCodec
  readonly fileCount: number
}

async function contentsOf(place: LogPlace, state: DeltaState, nowMs: number): Promise<Contents> {
  const { protocol, metadata } = state
  const { configuration } = metadata
  const { live, tombstones } = state.files()
  // A thinned log no longer says which files the table had, so their tombstones stay until thinning has deleted them.
  const isThinned = (state.txns.get(HISTORY_APP_ID)?.lastUpdated ?? 0) >= nowMs
  const tombstonesExpireMs =
    nowMs -
    Math.max(
      deltaSettings.fileRetentionMs(configuration),
      isThinned ? deltaSettings.logRetentionMs(configuration) : 0,
    )
  const txnsExpireMs = nowMs - deltaSettings.txnRetentionMs(configuration)
  const parsed = deltaSettings.statsAsStruct(configuration)
    ? parsedColumns(definitionOf(place, state))
    : undefined
  const hasText = deltaSettings.statsAsJson(configuration)

  const adds = await mapInSteps([...live.values()], (add) => {
    const { stats, unknown: _, ...rest } = add
    return { ...rest, dataChange: false, ...(hasText && { stats }), ...parsed?.valuesOf(add) }
  })
  const removes = await mapInSteps(
    [...tombstones.values()].filter(({ deletionTimestamp = 0 }) => deletionTimestamp > tombstonesExpireMs),
    ({ stats: _, tags: __, ...remove }) => ({ ...remove, dataChange: false }),
  )
  const txns = [...state.txns.values()].filter(({ lastUpdated = Infinity }) => lastUpdated > txnsExpireMs)
  const records = actionLines(
    actionsOf({
      protocol,
      metadata: { ...metadata, unknown: undefined },
      adds,
      removes,
      txns,
      domains: [...state.domains.values()],
    }),
  )
  const fields = checkpointFields(hasText, parsed?.types)
  const codec = deltaSettings.parquetCodec(configuration)
  return { fields, records, codec, fileCount: adds.length }
}

async function bytesOf(file: string, { fields, records, codec }: Contents): Promise<Uint8Array> {
  const chunks: Uint8Array[] = []
  const memory: FileWriter = {
    append: async (more) => void chunks.push(Buffer.concat(more)),
    close: async () => undefined,
  }
  await writeRecords(file, memory, fields, records, codec)
  return Buffer.concat(chunks)
}

/**
 * Whether a later checkpoint exists. Publishing ours after a clean-up had deleted the next commits would make those
 * look like a gap. A clean-up whose checkpoint comes after this check deletes our draft, so that case is safe too.
 */
async function isSuperseded(place: LogPlace, version: number): Promise<boolean> {
  if (!(await hasCommit(place, version + 1)) && (await hasCommit(place, version))) return false
  return (await listLog(place)).checkpoints.some((checkpoint) => checkpoint.version > version)
}

async function hasCommit(place: LogPlace, version: number): Promise<boolean> {
  return (await place.storage.stat(versionPath(place, version)).catch(unlessMissing)) !== undefined
}
