import { createHash } from 'node:crypto'
import { wasSuperseded } from '@firnlake/catalog/commit/commit-target'
import { parseMetadataFile } from '@firnlake/format/metadata/metadata-file'
import { encodeMetadataFile } from '@firnlake/format/metadata/metadata-sections'
import { snapshotToJson } from '@firnlake/format/metadata/snapshot'
import { FirnlakeError, messageOf } from '@firnlake/model/errors'
import { type JsonObject, parseVerbatimJson, stringifyJson } from '@firnlake/model/json'
import type { Answer, Service } from './route.js'

const OPEN_BRACE = 0x7b

/** How a client wants a table. */
interface LoadOptions {
  /** Leaves out the snapshots that no ref names. */
  readonly onlyRefs?: boolean
  readonly ifNoneMatch?: string
}

/** The spec's `LoadTableResult` for the latest version. It never holds storage credentials: clients bring their own. */
export async function loadTable(
  { catalog, confinement }: Service,
  name: string,
  { onlyRefs = false, ifNoneMatch }: LoadOptions = {},
): Promise<Answer> {
  for (let vanished: string | undefined; ; ) {
    const table = await catalog.loadTable(name)
    const location = confinement.require(table.metadataLocation, 'metadata file')
    const etag = `"${createHash('sha256').update(`${onlyRefs} ${location}`).digest('base64url')}"`
    if (ifNoneMatch?.includes(etag)) return { status: 304, etag }
    try {
      const metadata = metadataJson(await catalog.storage.read(location), location, onlyRefs)
      const head = `{"metadata-location":${JSON.stringify(location)},"config":{},"metadata":`
      return { etag, body: Buffer.concat([Buffer.from(head), metadata, Buffer.from('}')]) }
    } catch (error) {
      if (location === vanished || !wasSuperseded(error, [table])) throw error
      vanished = location
    }
  }
}

/** The answer to a commit that has landed. If loading fails, the client must not think that the commit did. */
export function loadCommitted(service: Service, name: string): Promise<Answer> {
  return loadTable(service, name).catch((cause) => {
    throw new FirnlakeError(
      'COMMIT_STATE_UNKNOWN',
      `The commit to ${name} landed, but the table could not be read back. Do not repeat it. ${messageOf(cause)}`,
      { table: name, cause },
    )
  })
}

/** A plain file goes out as it is, so that a long history costs no parsing. */
function metadataJson(bytes: Uint8Array, location: string, onlyRefs: boolean): Uint8Array {
  if (bytes[0] === OPEN_BRACE && !onlyRefs) return bytes
  const { history, toFile } = parseMetadataFile(bytes, location)
  const whole = Buffer.concat(encodeMetadataFile(toFile()).chunks)
  if (!onlyRefs) return whole
  const named = new Set(Array.from(history.refs.values(), ({ snapshotId }) => snapshotId))
  const snapshots = history.snapshots.filter(({ snapshotId }) => named.has(snapshotId)).map(snapshotToJson)
  return Buffer.from(stringifyJson({ ...(parseVerbatimJson(whole.toString()) as JsonObject), snapshots }))
}
