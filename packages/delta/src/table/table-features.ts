import { FirnlakeError } from '@firnlake/model/errors'
import type { Protocol } from '../protocol/actions.js'

// Protocol versions and features: https://github.com/delta-io/delta/blob/master/PROTOCOL.md#table-features

const [READER_WITH_LIST, WRITER_WITH_LIST] = [3, 7]

/**
 * The writer version from which each feature is implied, in a protocol that has no list of features.
 * https://github.com/delta-io/delta/blob/master/PROTOCOL.md#writer-version-requirements
 */
const LEGACY_FEATURES: Readonly<Record<string, number>> = {
  appendOnly: 2,
  invariants: 2,
  checkConstraints: 3,
  changeDataFeed: 4,
  generatedColumns: 4,
  columnMapping: 5,
  identityColumns: 6,
}

const READER_FEATURES = [
  'columnMapping',
  'deletionVectors',
  'timestampNtz',
  'typeWidening',
  'typeWidening-preview',
  'v2Checkpoint',
  'vacuumProtocolCheck',
]

/** The features that we honour in full. */
export const SUPPORTED_FEATURES: readonly string[] = [
  ...READER_FEATURES,
  'appendOnly',
  'domainMetadata',
  'inCommitTimestamp',
  'materializePartitionColumns',
]

/** These ask nothing of a writer until the table's definition makes use of them. */
const HARMLESS_UNTIL_USED = [...Object.keys(LEGACY_FEATURES), 'allowColumnDefaults']

/** The lowest protocol that other engines give a new table. */
export const BASE_PROTOCOL: Protocol = { minReaderVersion: 1, minWriterVersion: 2 }

/** The features that a table may use. */
export function featuresOf({
  minWriterVersion,
  readerFeatures = [],
  writerFeatures = [],
}: Protocol): string[] {
  const implied = Object.keys(LEGACY_FEATURES).filter(
    (name) => minWriterVersion < WRITER_WITH_LIST && LEGACY_FEATURES[name]! <= minWriterVersion,
  )
  return [...new Set([...implied, ...readerFeatures, ...writerFeatures])]
}

/**
 * Whether readers are to heed the table's column mapping mode.
 * https://github.com/delta-io/delta/blob/master/PROTOCOL.md#reader-requirements-for-column-mapping
 */
export function mapsColumns({ minReaderVersion, readerFeatures = [] }: Protocol): boolean {
  return minReaderVersion === 2 || readerFeatures.includes('columnMapping')
}

/** The lowest protocol that has these features too. It is the same object if nothing is missing. */
export function withFeatures(protocol: Protocol, wanted: readonly string[]): Protocol {
  const present = featuresOf(protocol).flatMap((name) => [name, name.replace(/-preview$/, '')])
  const missing = wanted.filter((name) => !present.includes(name))
  if (missing.length === 0) return protocol
  if (
    protocol.minWriterVersion < WRITER_WITH_LIST &&
    missing.every((name) => Object.hasOwn(LEGACY_FEATURES, name))
  ) {
    return {
      minReaderVersion: Math.max(protocol.minReaderVersion, missing.includes('columnMapping') ? 2 : 1),
      minWriterVersion: Math.max(protocol.minWriterVersion, ...missing.map((name) => LEGACY_FEATURES[name]!)),
    }
  }
  const writerFeatures = [...new Set([...featuresOf(protocol), ...missing])]
  const readerFeatures = writerFeatures.filter((name) => READER_FEATURES.includes(name))
  const hasList = readerFeatures.length > 0 || protocol.minReaderVersion >= READER_WITH_LIST
  return {
    minReaderVersion: hasList ? READER_WITH_LIST : protocol.minReaderVersion,
    minWriterVersion: WRITER_WITH_LIST,
    readerFeatures: hasList ? readerFeatures : undefined,
    writerFeatures,
  }
}

/** Raises `UNSUPPORTED_FEATURE` unless we can read a table of this protocol. */
export function requireReadable(table: string, { minReaderVersion, readerFeatures = [] }: Protocol): void {
  const unknown = readerFeatures.filter((name) => !READER_FEATURES.includes(name))
  if (minReaderVersion > READER_WITH_LIST)
    throw unsupported(table, 'read', `reader version ${minReaderVersion}`)
  if (unknown.length > 0) throw unsupported(table, 'read', `the reader feature ${unknown.join(', ')}`)
}

/** Raises `UNSUPPORTED_FEATURE` for a protocol that asks more of every writer than we do. */
export function requireWriterProtocol(table: string, protocol: Protocol): void {
  requireReadable(table, protocol)
  const { minWriterVersion } = protocol
  const unknown = featuresOf(protocol).filter(
    (name) => ![...SUPPORTED_FEATURES, ...HARMLESS_UNTIL_USED].includes(name),
  )
  if (minWriterVersion > WRITER_WITH_LIST)
    throw unsupported(table, 'write to', `writer version ${minWriterVersion}`)
  if (unknown.length > 0) throw unsupported(table, 'write to', `the writer feature ${unknown.join(', ')}`)
}

/** The error for a Delta Lake feature that firnlake lacks. */
export function unsupported(
  table: string,
  verb: 'read' | 'write to',
  what: string,
  remedy?: string,
): FirnlakeError {
  const otherwise = `${verb === 'read' ? 'Read' : 'It can still be read. Write to'} it with an engine that does.`
  return new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `Cannot ${verb} ${table}: it needs ${what}, which firnlake does not support. ${remedy ?? otherwise}`,
    { table },
  )
}
