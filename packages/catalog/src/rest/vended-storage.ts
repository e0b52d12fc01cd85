import { isDeepStrictEqual } from 'node:util'
import type { TableMetadata } from '@firnlake/format/metadata/table-metadata'
import type { JsonReader } from '@firnlake/model/json'
import { canonicalLocation, folderOf } from '@firnlake/model/storage/location'
import { routedStorage } from '@firnlake/model/storage/routed-storage'
import type { Storage } from '@firnlake/model/storage/storage'
import type { Properties } from '../api/catalog.js'
import { writtenFolders } from '../folders/table-folders.js'

/** The parts of one credential, which must never be mixed with those of another. */
const CREDENTIAL = /^s3\.(access-key-id|secret-access-key|session-token(-expires-at-ms)?)$/

/** Makes storage from Iceberg's properties. It calls `refresh` for new ones when their credentials expire. */
export type OpenStorage = (options: {
  readonly properties: Properties
  readonly refresh?: () => Promise<Properties>
}) => Storage

/** What a catalog gives a client for reaching one table's files. */
export interface Grant {
  readonly config: Properties
  readonly credentials: readonly { readonly prefix: string; readonly config: Properties }[]
}

/** The grant in the answer to a load. */
export function readGrant(json: JsonReader): Grant {
  const credentials = json.has('storage-credentials') ? json.objects('storage-credentials') : []
  return {
    config: json.optional('stringMap', 'config') ?? {},
    credentials: credentials.map((each) => ({
      prefix: each.string('prefix'),
      config: each.stringMap('config'),
    })),
  }
}

/** Reaches each table's files with what the catalog granted for that table, and other files with the user's own credentials. */
export class VendedStorage {
  readonly storage: Storage
  readonly #properties: Properties
  readonly #open: OpenStorage
  readonly #byFolder = new Map<string, { properties: Properties; storage: Storage }>()

  constructor(properties: Properties, open: OpenStorage) {
    const own = open({ properties })
    this.#properties = properties
    this.#open = open
    this.storage = routedStorage((location) => this.#grantedFor(location) ?? own)
  }

  /** Tables are kept apart by their folders, since a server may give all their credentials one prefix, such as `s3`. */
  admit(metadata: TableMetadata, grant: Grant, renew: () => Promise<Grant>): void {
    const own = writtenFolders(metadata).map(canonicalLocation)
    const elsewhere = grant.credentials
      .map(({ prefix }) => canonicalLocation(prefix))
      .filter((prefix) => !own.some((folder) => folder.startsWith(prefix)))
    for (const folder of [...own, ...elsewhere]) {
      const properties = this.#propertiesFor(folder, grant)
      if (isDeepStrictEqual(properties, this.#byFolder.get(folder)?.properties ?? this.#properties)) continue
      const refresh = async (): Promise<Properties> => this.#propertiesFor(folder, await renew())
      this.#byFolder.set(folder, { properties, storage: this.#open({ properties, refresh }) })
    }
  }

  #propertiesFor(folder: string, { config, credentials }: Grant): Properties {
    const [closest] = credentials
      .filter(({ prefix }) => folder.startsWith(canonicalLocation(prefix)))
      .sort((a, b) => b.prefix.length - a.prefix.length)
    return [config, closest?.config ?? {}].reduce(overlay, this.#properties)
  }

  #grantedFor(location: string): Storage | undefined {
    if (this.#byFolder.size === 0) return undefined
    for (let folder = canonicalLocation(location); folder; folder = folderOf(folder)) {
      const granted = this.#byFolder.get(folder)
      if (granted) return granted.storage
    }
    return undefined
  }
}

function overlay(below: Properties, above: Properties): Properties {
  const hasCredential = 's3.access-key-id' in above
  const kept = Object.entries(below).filter(([key]) => !hasCredential || !CREDENTIAL.test(key))
  return { ...Object.fromEntries(kept), ...above }
}
