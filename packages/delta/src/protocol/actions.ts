import { bestEffort } from '@firnlake/model/errors'
import { isJsonObject, type Json, type JsonObject, JsonReader } from '@firnlake/model/json'

// Each type is spelled as the log spells it, so that writing an action is writing its JSON.
// https://github.com/delta-io/delta/blob/master/PROTOCOL.md#actions

/** Text by name. A partition value or a tag may be null. */
export type TextMap = Readonly<Record<string, string | null>>

/** What a client must support to read the table, and to write it. */
export type Protocol = {
  readonly minReaderVersion: number
  readonly minWriterVersion: number
  readonly readerFeatures?: readonly string[]
  readonly writerFeatures?: readonly string[]
}

/** The table's definition. */
export type Metadata = {
  readonly id: string
  readonly name?: string
  readonly description?: string
  readonly format: { readonly provider: string; readonly options: TextMap }
  readonly schemaString: string
  readonly partitionColumns: readonly string[]
  readonly createdTime?: number
  readonly configuration: Readonly<Record<string, string>>
  /** The members that we do not know, which are written back with the rest. */
  readonly unknown?: JsonObject
}

/** Where the deleted positions of a data file are. */
export type DeletionVectorDescriptor = {
  readonly storageType: 'u' | 'i' | 'p'
  readonly pathOrInlineDv: string
  readonly offset?: number
  readonly sizeInBytes: number
  readonly cardinality: number
}

/** What adding and removing a data file have in common. */
export type FileAction = {
  /** A URI, relative to the table's folder unless it is absolute. */
  readonly path: string
  /** False if the commit only moves the file's rows. */
  readonly dataChange: boolean
  /** JSON text. */
  readonly stats?: string
  readonly tags?: TextMap
  readonly deletionVector?: DeletionVectorDescriptor
}

/** Makes a data file part of the table. */
export type Add = FileAction & {
  readonly partitionValues: TextMap
  readonly size: number
  readonly modificationTime: number
  /** The members that we do not know. They stay with the file when a commit adds it again. */
  readonly unknown?: JsonObject
}

/** Takes a data file out. It stays in the state for a while, as a tombstone. */
export type Remove = FileAction & {
  readonly deletionTimestamp?: number
  readonly extendedFileMetadata?: boolean
  readonly partitionValues?: TextMap
  readonly size?: number
}

/** The last version that an application has committed, for idempotent writes. */
export type Txn = { readonly appId: string; readonly version: bigint; readonly lastUpdated?: number }

/** The `lastUpdated` of firnlake's own records. Under `delta.setTransactionRetentionDuration`, Spark drops a `txn` without one. */
export const NEVER_EXPIRES_MS = Date.UTC(9999, 0, 1)

/** Another engine's settings, which we carry along. */
export type DomainMetadata = {
  readonly domain: string
  readonly configuration: string
  readonly removed: boolean
}

/** The actions of one commit or checkpoint, by kind. Their order within it has no meaning. */
export interface Actions {
  /** The `commitInfo`, which may hold anything. */
  info?: JsonObject
  protocol?: Protocol
  metadata?: Metadata
  readonly adds: Add[]
  readonly removes: Remove[]
  readonly txns: Txn[]
  readonly domains: DomainMetadata[]
  /** The paths of a version 2 checkpoint's sidecar files. */
  readonly sidecars: string[]
  /** The `cdc` actions of another engine's change data feed. */
  changeFiles?: Add[]
}

/** The actions that change a table's files. */
export type FileActions = Pick<Actions, 'adds' | 'removes'>

/** Some actions, and none of the other kinds. */
export function actionsOf(some: Partial<Actions> = {}): Actions {
  return { adds: [], removes: [], txns: [], domains: [], sidecars: [], ...some }
}

/**
 * Adds one line's action. Readers must ignore kinds and members that they do not know:
 * https://github.com/delta-io/delta/blob/master/PROTOCOL.md#protocol-evolution
 */
export function collectAction(line: Json, into: Actions): void {
  const json = new JsonReader(line, 'action')
  if (json.has('add')) into.adds.push(readAdd(json.object('add')))
  if (json.has('remove')) into.removes.push(readRemove(json.object('remove')))
  if (json.has('txn')) into.txns.push(readTxn(json.object('txn')))
  if (json.has('domainMetadata')) into.domains.push(readDomain(json.object('domainMetadata')))
  if (json.has('sidecar')) into.sidecars.push(json.object('sidecar').string('path'))
  // No read needs these, so a malformed one must not fail it.
  const changeFile = json.has('cdc') && bestEffort(() => readAdd(json.object('cdc')))
  if (changeFile) {
    into.changeFiles ??= []
    into.changeFiles.push(changeFile)
  }
  if (json.has('protocol')) into.protocol = readProtocol(json.object('protocol'))
  if (json.has('metaData')) into.metadata = readMetadata(json.object('metaData'))
  const info = json.kept('commitInfo')
  if (isJsonObject(info)) into.info = info
}

/** One object for each action. In-commit timestamps need `commitInfo` to come first. */
export function actionLines({ info, protocol, metadata, ...lists }: Actions): JsonObject[] {
  return [
    ...(info ? [{ commitInfo: info }] : []),
    ...(protocol ? [{ protocol }] : []),
    ...(metadata ? [{ metaData: withUnknown(metadata) }] : []),
    ...lists.txns.map((txn) => ({ txn })),
    ...lists.domains.map((domainMetadata) => ({ domainMetadata })),
    ...lists.removes.map((remove) => ({ remove })),
    ...lists.adds.map((add) => ({ add: withUnknown(add) })),
  ]
}

function withUnknown({ unknown, ...known }: Add | Metadata): JsonObject {
  return unknown ? { ...known, ...unknown } : known
}

function readAdd(json: JsonReader): Add {
  return {
    path: json.string('path'),
    partitionValues: textMap(json, 'partitionValues') ?? {},
    size: json.integer('size'),
    modificationTime: json.optional('integer', 'modificationTime') ?? 0,
    dataChange: json.optional('boolean', 'dataChange') ?? true,
    stats: json.optional('string', 'stats'),
    tags: textMap(json, 'tags'),
    deletionVector: readVector(json),
    unknown: json.rest(),
  }
}

function readRemove(json: JsonReader): Remove {
  return {
    path: json.string('path'),
    deletionTimestamp: json.optional('integer', 'deletionTimestamp'),
    dataChange: json.optional('boolean', 'dataChange') ?? true,
    extendedFileMetadata: json.optional('boolean', 'extendedFileMetadata'),
    partitionValues: textMap(json, 'partitionValues'),
    size: json.optional('integer', 'size'),
    stats: json.optional('string', 'stats'),
    deletionVector: readVector(json),
  }
}

function readVector(file: JsonReader): DeletionVectorDescriptor | undefined {
  if (!file.has('deletionVector')) return undefined
  const json = file.object('deletionVector')
  return {
    storageType: json.oneOf('storageType', ['u', 'i', 'p']),
    pathOrInlineDv: json.string('pathOrInlineDv'),
    offset: json.optional('integer', 'offset'),
    sizeInBytes: json.integer('sizeInBytes'),
    cardinality: json.integer('cardinality'),
  }
}

function readTxn(json: JsonReader): Txn {
  return {
    appId: json.string('appId'),
    version: json.long('version'),
    lastUpdated: json.optional('integer', 'lastUpdated'),
  }
}

function readDomain(json: JsonReader): DomainMetadata {
  return {
    domain: json.string('domain'),
    configuration: json.optional('string', 'configuration') ?? '',
    removed: json.optional('boolean', 'removed') ?? false,
  }
}

function readProtocol(json: JsonReader): Protocol {
  const [minReaderVersion, minWriterVersion] = [
    json.integer('minReaderVersion'),
    json.integer('minWriterVersion'),
  ]
  // Some checkpoints hold an empty list where the version has none.
  const features = (key: string, hasList: boolean): string[] | undefined => {
    const names = textList(json, key)
    return hasList || names.length > 0 ? names : undefined
  }
  return {
    minReaderVersion,
    minWriterVersion,
    readerFeatures: features('readerFeatures', minReaderVersion >= 3),
    writerFeatures: features('writerFeatures', minWriterVersion >= 7),
  }
}

function readMetadata(json: JsonReader): Metadata {
  const format = json.has('format') ? json.object('format') : undefined
  return {
    id: json.string('id'),
    name: json.optional('string', 'name'),
    description: json.optional('string', 'description'),
    format: {
      provider: format?.optional('string', 'provider') ?? 'parquet',
      options: (format && textMap(format, 'options')) ?? {},
    },
    schemaString: json.optional('string', 'schemaString') ?? '{"type":"struct","fields":[]}',
    partitionColumns: textList(json, 'partitionColumns'),
    createdTime: json.optional('integer', 'createdTime'),
    configuration: json.optional('stringMap', 'configuration') ?? {},
    unknown: json.rest(),
  }
}

function textList(json: JsonReader, key: string): string[] {
  return json.has(key) ? json.array(key).map(String) : []
}

function textMap(json: JsonReader, key: string): TextMap | undefined {
  if (!json.has(key)) return undefined
  const map = json.object(key)
  const text = json.stringMap(key)
  return Object.fromEntries(map.keys().map((name) => [name, Object.hasOwn(text, name) ? text[name]! : null]))
}

/** Whether a commit adds or removes rows, as a compaction does not. */
export function changesRows({ adds, removes }: FileActions): boolean {
  return adds.some(({ dataChange }) => dataChange) || removes.some(({ dataChange }) => dataChange)
}
