// What the checks need of a Delta log, read without the product's replay.
import { isDeepStrictEqual } from 'node:util'
import { readRecords } from '@firnlake/data/records/record-files'
import { invariant } from '../checks/invariant.js'

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#'
/** More than the clock can jump while a checkpoint is written. */
const CLOCK_MARGIN_MS = 5 * 3_600_000

/** The actions of a commit's file. */
export function readActions({ path, bytes }) {
  try {
    const lines = String(bytes).split('\n')
    if (lines.pop() !== '' || lines.length === 0) throw new Error('It ends within a line.')
    return lines.map((line) => JSON.parse(line))
  } catch (error) {
    invariant(false, 'a log file is never seen half written', { path, error: error.message })
  }
}

const keyOf = ({ path, deletionVector: vector }) =>
  vector ? `${path} ${vector.pathOrInlineDv} ${vector.offset}` : path

/** A table's state after some more actions. */
export function applyActions(before, actions) {
  const [live, tombstones, txns] = ['live', 'tombstones', 'txns'].map((name) => new Map(before?.[name]))
  let { metaData, protocol } = before ?? {}
  for (const { remove } of actions.filter((action) => action.remove)) {
    live.delete(keyOf(remove))
    tombstones.set(keyOf(remove), remove)
  }
  for (const { add, txn, ...others } of actions) {
    if (add) live.set(keyOf(add), add)
    if (add) tombstones.delete(keyOf(add))
    if (txn) txns.set(txn.appId, Number(txn.version))
    metaData = others.metaData ?? metaData
    protocol = others.protocol ?? protocol
  }
  return { live, tombstones, txns, metaData, protocol }
}

/** The data files and deletion vectors that a state needs. */
export function filesOf({ live }) {
  return [...live.values()].flatMap(({ path, deletionVector: vector }) => [
    decodeURIComponent(path),
    ...(vector?.storageType === 'u' ? [vectorFile(vector.pathOrInlineDv)] : []),
  ])
}

function vectorFile(encoded) {
  const word = (digits) => [...digits].reduce((sum, digit) => sum * 85 + Z85.indexOf(digit), 0)
  const hex = encoded.slice(-20).replace(/.{5}/g, (digits) => word(digits).toString(16).padStart(8, '0'))
  const name = `deletion_vector_${hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')}.bin`
  return encoded.length > 20 ? `${encoded.slice(0, -20)}/${name}` : name
}

export function columnsOf({ metaData }) {
  return JSON.parse(metaData.schemaString).fields.map(({ name }) => name)
}

/** How long the table is set to keep removed files and its log. */
export function retentionOf({ metaData: { configuration } }) {
  const msOf = (key, defaultDays) => Number.parseInt(configuration[key] ?? defaultDays * 86_400_000, 10)
  return {
    filesMs: msOf('delta.deletedFileRetentionDuration', 7),
    logMs: msOf('delta.logRetentionDuration', 30),
  }
}

/** Compares a checkpoint's file with the replay of every commit up to it. Only old tombstones may be left out. */
export async function checkCheckpoint({ path, bytes, modifiedMs, stamp }, replayed) {
  const storage = {
    stat: async () => ({ size: bytes.length }),
    read: async (_path, { offset = 0, length = Infinity } = {}) =>
      new Uint8Array(bytes.subarray(offset, offset + length)),
  }
  const actions = []
  for await (const records of readRecords(storage, path, ['add', 'remove', 'txn', 'metaData', 'protocol']))
    actions.push(...records)
  const stored = applyActions(undefined, actions)
  const cutoffMs = stamp?.followsWrongClock
    ? Infinity
    : modifiedMs - retentionOf(replayed).filesMs + CLOCK_MARGIN_MS
  const isDue = ({ deletionTimestamp }) => deletionTimestamp < cutoffMs
  const kept = [...replayed.tombstones].filter(
    ([key, remove]) => stored.tombstones.has(key) || !isDue(remove),
  )
  const [found, expected] = [stored, { ...replayed, tombstones: new Map(kept) }].map(outline)
  invariant(isDeepStrictEqual(found, expected), 'a checkpoint equals a full replay', {
    path,
    found,
    expected,
  })
}

/** A state in a form that is the same whether it came from JSON or from Parquet. */
function outline({ live, tombstones, txns, metaData, protocol }) {
  const entries = (map) => [...(map instanceof Map ? map : Object.entries(map))].sort()
  return {
    live: entries(live).map(([key, { size, stats, partitionValues, deletionVector }]) =>
      [key, size, stats, entries(partitionValues), deletionVector?.cardinality].join(' '),
    ),
    tombstones: [...tombstones.keys()].sort(),
    txns: entries(txns),
    definition: [metaData.id, metaData.schemaString, metaData.partitionColumns],
    configuration: entries(metaData.configuration),
    protocol: ['minReaderVersion', 'minWriterVersion', 'readerFeatures', 'writerFeatures'].map(
      (key) => protocol[key] ?? null,
    ),
  }
}
