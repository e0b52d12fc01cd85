import { memoryHistory, type TableState } from '@firnlake/format/metadata/history'
import { readMetadataJson } from '@firnlake/format/metadata/metadata-file'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { FirnlakeError } from '@firnlake/model/errors'
import type { JsonReader } from '@firnlake/model/json'
import { LRUCache } from 'lru-cache'
import { tableNotFound } from '../api/errors.js'
import { formatTableName, type TableName } from '../api/names.js'
import { checkHeader, type Reply } from './http.js'
import type { RestClient } from './rest-client.js'
import { type Grant, readGrant, type VendedStorage } from './vended-storage.js'

const CACHE_BYTES = 32 * 1024 * 1024
const MAX_VIEW_ROUNDS = 200

/** A table's version, as the server gave it. */
export interface RestTable extends TableState {
  /** For commits to this table, if the server gave it a token of its own. */
  readonly token: string | undefined
}

/** Loads tables. The last version of each is kept, so that asking whether it is still the latest moves no metadata. */
export class RestTables {
  readonly #client: RestClient
  readonly #storage: VendedStorage
  readonly #latest = new LRUCache<string, { etag: string; table: RestTable }>({ maxSize: CACHE_BYTES })

  constructor(client: RestClient, storage: VendedStorage) {
    this.#client = client
    this.#storage = storage
  }

  async load(name: TableName): Promise<RestTable> {
    const known = this.#latest.get(formatTableName(name))
    const reply = await this.#get(name, known && { 'if-none-match': known.etag })
    return known && reply.status === 304 ? known.table : this.accept(name, reply)
  }

  /**
   * The protocol cannot read several tables at once. So they are loaded in rounds, until two rounds in a row agree.
   * Or until rounds 1 and 3 differ in only one table: round 2 then shows all as they were when that table was read.
   */
  async loadTogether(names: readonly TableName[]): Promise<RestTable[]> {
    const round = (): Promise<RestTable[]> => mapConcurrently(names, 8, (name) => this.load(name))
    const countMoved = (from: RestTable[], to: RestTable[]): number =>
      to.filter((each, index) => each.metadataLocation !== from[index]!.metadataLocation).length
    let [earlier, last]: [RestTable[] | undefined, RestTable[]] = [undefined, await round()]
    if (names.length < 2) return last
    for (let rounds = 0; rounds < MAX_VIEW_ROUNDS; rounds++) {
      const next = await round()
      if (countMoved(last, next) === 0 || (earlier && countMoved(earlier, next) === 1)) return last
      ;[earlier, last] = [last, next]
    }
    throw new FirnlakeError(
      'COMMIT_CONFLICT',
      `The tables ${names.map(formatTableName).join(', ')} kept changing, and a REST catalog cannot read them at one instant. Try again, or read them one by one.`,
    )
  }

  /** Takes in the answer to a load, create or register, with the storage credentials in it. */
  accept(name: TableName, reply: Reply): RestTable {
    const [state, grant] = this.#client.read(
      reply,
      (json) => [readTable(name, json), readGrant(json)] as const,
    )
    const token = grant.config.token && checkHeader('authorization', grant.config.token, 'token')
    const table = { ...state, token }
    this.#storage.admit(table.metadata, grant, () => this.#newGrant(name))
    // A token expires while the table stays the same.
    const etag = token ? null : reply.headers.get('etag')
    if (etag) this.#latest.set(table.name, { etag, table }, { size: reply.bytes })
    else this.#latest.delete(table.name)
    return table
  }

  async #newGrant(name: TableName): Promise<Grant> {
    return this.#client.read(await this.#get(name), readGrant)
  }

  #get(name: TableName, headers?: Record<string, string>): Promise<Reply> {
    const path = this.#client.routes.table(name)
    return this.#client.send({ method: 'GET', path, headers, meanings: { 404: () => tableNotFound(name) } })
  }
}

function readTable(name: TableName, json: JsonReader): TableState {
  // A staged table has no file yet.
  const metadataLocation = json.optional('string', 'metadata-location') ?? ''
  const { metadata, history } = readMetadataJson(json.value('metadata'), metadataLocation, {
    showNewer: true,
  })
  // Some servers keep snapshots in a set.
  const snapshots = history.snapshots.toSorted(
    (a, b) => a.sequenceNumber - b.sequenceNumber || a.timestampMs - b.timestampMs,
  )
  return {
    name: formatTableName(name),
    metadataLocation,
    metadata,
    history: memoryHistory({ ...history, snapshots }),
  }
}
