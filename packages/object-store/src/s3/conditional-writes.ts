import { randomUUID } from 'node:crypto'
import { FirnlakeError, hasCode } from '@firnlake/model/errors'
import { folderOf, joinLocation } from '@firnlake/model/storage/location'
import type { FileStatus } from '@firnlake/model/storage/storage'
import { type Address, addressOf } from './address.js'
import type { Connection } from './connection.js'
import { deleteObjects } from './delete-objects.js'

/** Writes with `If-None-Match: *`, so that a taken name stays. Each bucket is first tested for honouring that. */
export class ConditionalWrites {
  readonly #connection: Connection
  readonly #probesByBucket = new Map<string, Promise<void>>()

  constructor(connection: Connection) {
    this.#connection = connection
  }

  async putIfAbsent(address: Address, bytes: Uint8Array): Promise<FileStatus | undefined> {
    const probed = this.#probesByBucket.get(address.Bucket) ?? this.#probe(folderOf(address.location))
    this.#probesByBucket.set(address.Bucket, probed)
    await probed.catch((error) => {
      this.#probesByBucket.delete(address.Bucket)
      throw error
    })
    return (await this.#put(address, bytes, true)) ?? undefined
  }

  async putIfMatch(address: Address, Body: Uint8Array, IfMatch: string | undefined): Promise<boolean> {
    const { Bucket, Key } = address
    const status = await this.#connection.send<number>(address, {
      verb: 'write',
      attempt: (client, { newObject }) =>
        client.putObject({ Bucket, Key, Body, IfMatch, ...newObject }).then(() => 200),
      accept: ({ status }) => (IfMatch && status && [404, 412, 501].includes(status) ? status : undefined),
    })
    return status === 501 ? this.putIfMatch(address, Body, undefined) : status === 200
  }

  /** A store that ignores the header reports no error, so the test tries to overwrite a scratch object. */
  async #probe(folder: string): Promise<void> {
    // It goes beside the real object, since the credentials may reach no further. Other engines ignore hidden names.
    const probe = addressOf(joinLocation(folder, `.${randomUUID()}.tmp`))
    const bytes = Buffer.from('probe')
    try {
      await this.#put(probe, bytes, false)
    } catch (error) {
      if (!hasCode(error, 'STORAGE_FAILED', 'ACCESS_DENIED')) throw error
      throw new FirnlakeError(error.code, error.message.replace(probe.location, `in ${folder}`), {
        file: folder,
      })
    }
    try {
      // One success is no proof: another process's clean-up of the log may have just deleted the scratch object.
      if ((await this.#put(probe, bytes, false)) && (await this.#put(probe, bytes, false)))
        throw unconditional(folder)
    } finally {
      await deleteObjects(this.#connection, [probe]).catch(() => undefined)
    }
  }

  #put(address: Address, Body: Uint8Array, isCommit: boolean): Promise<FileStatus | null> {
    const { Bucket, Key } = address
    return this.#connection.send<FileStatus | null>(address, {
      verb: 'write',
      isCommit,
      async attempt(client, { newObject }) {
        const { ETag } = await client.putObject({ Bucket, Key, Body, IfNoneMatch: '*', ...newObject })
        return { size: Body.length, modifiedMs: Date.now(), tag: ETag }
      },
      accept({ status }) {
        if (status === 501 && !isCommit) throw unconditional(folderOf(address.location))
        return status === 412 ? null : undefined
      },
    })
  }
}

function unconditional(folder: string): FirnlakeError {
  return new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `The store that holds ${folder} does not honour conditional writes (If-None-Match), so two Delta Lake commits could overwrite each other. Nothing was committed. Upgrade the store or the proxy before it, or use an Iceberg table, which needs none.`,
    { file: folder },
  )
}
