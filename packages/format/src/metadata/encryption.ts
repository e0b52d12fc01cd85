import { FirnlakeError, invalidArgument } from '@firnlake/model/errors'
import type { TableState } from './history.js'
import type { Snapshot } from './snapshot.js'
import type { TableMetadata } from './table-metadata.js'

// We hold no keys, so we keep an encrypted table's metadata and write none of its files.
// https://iceberg.apache.org/docs/latest/encryption/

const KEY_ID = 'encryption.key-id'
const ENCRYPTION_PROPERTIES = [KEY_ID, 'encryption.data-key-length']

/** Refuses to write rows, deletes, manifests or manifest lists for a table that is to have them encrypted. */
export function requireUnencrypted({ location, properties }: TableMetadata): void {
  if (properties[KEY_ID] === undefined) return
  throw new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `The table at ${location} has the property ${KEY_ID}, and firnlake cannot encrypt files. Write with an engine that has the key, or remove the property if the table is not meant to be encrypted.`,
  )
}

/** Iceberg Java does not create an older table with a property of encryption. */
export function requireEncryptionVersion({
  formatVersion,
  properties,
}: Pick<TableMetadata, 'formatVersion' | 'properties'>): void {
  const key = ENCRYPTION_PROPERTIES.find((each) => properties[each] !== undefined)
  if (key && formatVersion < 3)
    throw invalidArgument(`The table property ${key} needs format version 3. Leave it out, or upgrade first.`)
}

/** Refuses another engine's snapshot that is not encrypted though its table is to be. Iceberg Java 1.12 ignores the key over REST. */
export function requireEncrypted({ name, metadata }: TableState, snapshot: Snapshot): void {
  if (metadata.properties[KEY_ID] === undefined || isEncrypted(snapshot)) return
  throw invalidArgument(
    `Table ${name} has the property ${KEY_ID}, but snapshot ${snapshot.snapshotId} is not encrypted. Write with a client that encrypts, or remove the property if the table is not meant to be encrypted.`,
    { table: name },
  )
}

/** Whether a snapshot's manifest list is encrypted, and with it the keys of its other files. */
export function isEncrypted({ extra }: Snapshot): boolean {
  return extra?.['key-id'] != null
}

/** Checks a commit's changes to the properties of encryption. Once the key has been used, it stays. */
export async function validateEncryption(before: TableState, after: TableState): Promise<void> {
  const [old, { formatVersion, properties }] = [before.metadata.properties, after.metadata]
  const changed = ENCRYPTION_PROPERTIES.filter((key) => old[key] !== properties[key])
  requireEncryptionVersion({
    formatVersion,
    properties: Object.fromEntries(changed.map((key) => [key, properties[key]!])),
  })
  if (old[KEY_ID] === undefined || !changed.includes(KEY_ID)) return
  if (!(await before.history.snapshots()).some(isEncrypted)) return
  throw invalidArgument(
    `Table ${before.name} has encrypted snapshots, which no engine could read after a change to ${KEY_ID}. Leave the property as it is.`,
    { table: before.name },
  )
}
