import type { CompletedPart } from '@aws-sdk/client-s3'
import type { FileWriter } from '@firnlake/model/storage/storage'
import type { Address } from './address.js'
import type { Call, Connection } from './connection.js'
import { download } from './download.js'
import { couldNot } from './failure.js'

const PARTS_IN_FLIGHT = 4
const MAX_PARTS = 10_000

/** An object being written: in one request if it is small, or else in parts of one size, which R2 insists on. */
export class Upload implements FileWriter {
  readonly #connection: Connection
  readonly #address: Address
  readonly #onEnd: () => void
  readonly #parts: Promise<CompletedPart>[] = []
  #pending: Uint8Array[] = []
  #pendingBytes = 0
  #size = 0
  #partBytes: number | undefined
  #id: Promise<string> | undefined
  #closing: Promise<void> | undefined
  #isAborted = false

  constructor(connection: Connection, address: Address, onEnd: () => void) {
    this.#connection = connection
    this.#address = address
    this.#onEnd = onEnd
  }

  append(chunks: readonly Uint8Array[]): Promise<void> {
    return this.#orAbort(async () => {
      this.#partBytes ??= this.#connection.settings.partBytes
      for (let chunk of chunks) {
        while (chunk.length > 0) {
          if (this.#pendingBytes === this.#partBytes) await this.#sendPart()
          // A copy, since the caller may use its buffer again.
          const piece = Buffer.from(chunk.subarray(0, this.#partBytes - this.#pendingBytes))
          this.#pending.push(piece)
          this.#pendingBytes += piece.length
          chunk = chunk.subarray(piece.length)
        }
      }
    })
  }

  close(): Promise<void> {
    this.#closing ??= this.#orAbort(() => (this.#id ? this.#complete() : this.#sendWhole())).then(this.#onEnd)
    return this.#closing
  }

  /** Gives up the parts, which the store would otherwise keep, unseen, and charge for. */
  async abort(): Promise<void> {
    if (this.#isAborted) return
    this.#isAborted = true
    this.#pending = []
    this.#onEnd()
    await Promise.allSettled(this.#parts)
    const { Bucket, Key } = this.#address
    const discard = (UploadId: string): Promise<unknown> =>
      this.#send((client) => client.abortMultipartUpload({ Bucket, Key, UploadId }))
    await this.#id?.then(discard).catch(() => undefined)
  }

  async #orAbort(work: () => Promise<void>): Promise<void> {
    try {
      await work()
    } catch (error) {
      await this.abort()
      throw error
    }
  }

  #takePending(): Buffer {
    if (this.#isAborted) throw this.#failure('the write has failed or was discarded. Start it again')
    const bytes = Buffer.concat(this.#pending)
    this.#pending = []
    this.#pendingBytes = 0
    this.#size += bytes.length
    return bytes
  }

  async #sendWhole(): Promise<void> {
    const { Bucket, Key } = this.#address
    const Body = this.#takePending()
    await this.#send((client, { newObject }) => client.putObject({ Bucket, Key, Body, ...newObject }))
  }

  async #sendPart(): Promise<void> {
    const { Bucket, Key } = this.#address
    const [Body, PartNumber] = [this.#takePending(), this.#parts.length + 1]
    if (PartNumber > MAX_PARTS)
      throw this.#failure('it has too many parts. Raise s3.multipart.part-size-bytes')
    this.#id ??= this.#send((client, { newObject }) =>
      client.createMultipartUpload({ Bucket, Key, ...newObject }),
    ).then(({ UploadId }) => UploadId!)
    const part = this.#id.then(async (UploadId) => {
      const { ETag } = await this.#send((client, { customerKey }) =>
        client.uploadPart({ Bucket, Key, UploadId, PartNumber, Body, ...customerKey }),
      )
      return { PartNumber, ETag }
    })
    // A part's failure is raised later, by the call that awaits the part.
    part.catch(() => undefined)
    this.#parts.push(part)
    await this.#parts.at(-PARTS_IN_FLIGHT)
  }

  async #complete(): Promise<void> {
    await this.#sendPart()
    const { Bucket, Key } = this.#address
    const [UploadId, Parts] = [await this.#id, await Promise.all(this.#parts)]
    const answer = await this.#connection.send<object | null>(this.#address, {
      verb: 'write',
      attempt: (client, { customerKey }) =>
        client.completeMultipartUpload({ Bucket, Key, UploadId, MultipartUpload: { Parts }, ...customerKey }),
      accept: ({ code }) => (code === 'NoSuchUpload' ? null : undefined),
    })
    if (answer) return
    // The store no longer knows the upload. An earlier attempt, whose answer was lost, may have completed it.
    const found = await download(this.#connection, this.#address, '0-0').catch(() => null)
    if (found?.size !== this.#size) throw this.#failure('the store dropped its parts. Write it again')
  }

  #send<Result>(attempt: Call<Result>['attempt']): Promise<Result> {
    return this.#connection.send(this.#address, { verb: 'write', attempt })
  }

  #failure(reason: string): Error {
    return couldNot('write', this.#address.location, reason)
  }
}
