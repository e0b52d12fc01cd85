import { writeRecords } from '@firnlake/data/records/record-files'
import { unlessMissing } from '@firnlake/model/errors'
import { stringifyJson } from '@firnlake/model/json'
import { withIdsAfter } from '@firnlake/model/schema/columns'
import type { Field, Type } from '@firnlake/model/schema/types'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { FileWriter } from '@firnlake/model/storage/storage'
import { typedColumns } from '../files/typed-stats.js'
import { actionLines, actionsOf } from '../protocol/actions.js'
import {
  draftPath,
  HINT_FILE,
  type LogPlace,
  listLog,
  logPath,
  objectStoreOf,
  versionPath,
} from '../protocol/log-files.js'
import { definitionOf } from '../table/definition.js'
import { deltaSettings } from '../table/settings.js'
import type { DeltaState } from './state.js'

const optional = (name: string, type: Type): Field => ({ id: 0, name, required: false, type })
const struct = (members: Record<string, Type>): Type & { readonly fields: Field[] } => ({
  kind: 'struct',
  fields: Object.entries(members).map(([name, type]) => optional(name, type)),
})

const [TEXT, INT, LONG, FLAG] = (['string', 'int', 'long', 'boolean'] as const).map((kind) => ({ kind })) as [
  Type,
  Type,
  Type,
  Type,
]
const TEXT_LIST: Type = { kind: 'list', element: optional('element', TEXT) }
const TEXT_MAP: Type = {
  kind: 'map',
  key: { ...optional('key', TEXT), required: true },
  value: optional('value', TEXT),
}
const FILE = {
  path: TEXT,
  partitionValues: TEXT_MAP,
  size: LONG,
  dataChange: FLAG,
  deletionVector: struct({
    storageType: TEXT,
    pathOrInlineDv: TEXT,
    offset: INT,
    sizeInBytes: INT,
    cardinality: LONG,
  }),
}

function checkpointFields(statsColumns: Record<string, Type>): Field[] {
  const { fields } = struct({
    txn: struct({ appId: TEXT, version: LONG, lastUpdated: LONG }),
    add: struct({ ...FILE, modificationTime: LONG, tags: TEXT_MAP, ...statsColumns }),
    remove: struct({ ...FILE, deletionTimestamp: LONG, extendedFileMetadata: FLAG }),
    metaData: struct({
      id: TEXT,
      name: TEXT,
      description: TEXT,
      format: struct({ provider: TEXT, options: TEXT_MAP }),
      schemaString: TEXT,
      partitionColumns: TEXT_LIST,
      createdTime: LONG,
      configuration: TEXT_MAP,
    }),
    protocol: struct({
      minReaderVersion: INT,
      minWriterVersion: INT,
      readerFeatures: TEXT_LIST,
      writerFeatures: TEXT_LIST,
    }),
    domainMetadata: struct({ domain: TEXT, configuration: TEXT, removed: FLAG }),
  })
  return withIdsAfter(0, fields)
}

/** Writes a classic checkpoint, which the protocol allows in every table, and points `_last_checkpoint` at it. */
export async function writeCheckpoint(
  place: LogPlace,
  state: DeltaState,
  nowMs: number = place.runtime.now(),
): Promise<void> {
  const { storage } = place
  const { version, protocol, metadata } = state
  const { configuration } = metadata
  const { live, tombstones } = state.files()
  const isWithin = (ageMs: number, timeMs: number): boolean => timeMs > nowMs - ageMs
  const [fileAgeMs, txnAgeMs] = [
    deltaSettings.fileRetentionMs(configuration),
    deltaSettings.txnRetentionMs(configuration),
  ]
  const typed = deltaSettings.statsAsStruct(configuration)
    ? typedColumns(definitionOf(place, state))
    : undefined
  const hasText = deltaSettings.statsAsJson(configuration)

  const adds = Array.from(live.values(), (add) => {
    const { stats, ...rest } = add
    return { ...rest, dataChange: false, ...(hasText && { stats }), ...typed?.valuesOf(add) }
  })
  const removes = [...tombstones.values()]
    .filter(({ deletionTimestamp = 0 }) => isWithin(fileAgeMs, deletionTimestamp))
    .map(({ stats: _, ...remove }) => ({ ...remove, dataChange: false }))
  const txns = [...state.txns.values()].filter(({ lastUpdated = Infinity }) =>
    isWithin(txnAgeMs, lastUpdated),
  )
  const records = actionLines(
    actionsOf({ protocol, metadata, adds, removes, txns, domains: [...state.domains.values()] }),
  )
  const fields = checkpointFields({ ...(hasText && { stats: TEXT }), ...typed?.types })

  const file = versionPath(place, version, '.checkpoint.parquet')
  const hintFor = (sizeInBytes: number): Uint8Array[] => [
    Buffer.from(stringifyJson({ version, size: records.length, sizeInBytes, numOfAddFiles: adds.length })),
  ]

  const store = objectStoreOf(place)
  if (store) {
    const chunks: Uint8Array[] = []
    const memory: FileWriter = {
      append: async (more) => void chunks.push(Buffer.concat(more)),
      close: async () => undefined,
    }
    const sizeInBytes = await writeRecords(file, memory, fields, records)
    if (!(await isSuperseded(place, version)) && (await store.putIfAbsent(file, Buffer.concat(chunks))))
      await storage.write(logPath(place, HINT_FILE), hintFor(sizeInBytes))
    return
  }

  const drafts = new StagedFiles(storage)
  const [draft, hintDraft] = [draftPath(place), draftPath(place)]
  try {
    const sizeInBytes = await writeRecords(draft, drafts.create(draft), fields, records)
    await drafts.write(hintDraft, hintFor(sizeInBytes))
    await StagedFiles.flush([drafts])
    if ((await isSuperseded(place, version)) || !(await storage.publish(draft, file))) return
    // Other engines trust the hint, and a clean-up the checkpoint, so its name must be on disk before either.
    await storage.flush([file])
    await storage.publish(hintDraft, logPath(place, HINT_FILE), { replace: true })
  } finally {
    await drafts.discard()
  }
}

/**
 * A checkpoint that came after the clean-up of its commits would make that look like a gap. Asked once the draft is
 * written, this rules it out: a clean-up needs a later checkpoint, and if that is yet to come, deletes the draft.
 */
async function isSuperseded(place: LogPlace, version: number): Promise<boolean> {
  const hasCommit = async (wanted: number): Promise<boolean> =>
    (await place.storage.stat(versionPath(place, wanted)).catch(unlessMissing)) !== undefined
  if (!(await hasCommit(version + 1)) && (await hasCommit(version))) return false
  return (await listLog(place)).checkpoints.some((checkpoint) => checkpoint.version > version)
}
