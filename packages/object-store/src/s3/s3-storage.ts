import { FirnlakeError } from '@firnlake/model/errors'
import { fileNameOf, isS3Location } from '@firnlake/model/storage/location'
import type {
  ByteRange,
  FileStatus,
  FileTail,
  FileWriter,
  FoundFile,
  ObjectStore,
  Storage,
} from '@firnlake/model/storage/storage'
import { addressOf } from './address.js'
import { ConditionalWrites } from './conditional-writes.js'
import { Connection } from './connection.js'
import { deleteObjects } from './delete-objects.js'
import { download } from './download.js'
import { listObjects } from './list-objects.js'
import type { S3Options } from './settings.js'
import { Upload } from './upload.js'

/** Files on S3, or on a store that speaks its protocol. Making one costs nothing: the first request loads the SDK. */
export class S3Storage implements Storage, ObjectStore {
  readonly #connection: Connection
  readonly #conditionalWrites: ConditionalWrites
  /** Uploads in progress, so that deleting a half-written file aborts its multipart upload. */
  readonly #uploads = new Map<string, Upload>()

  constructor(options: S3Options = {}) {
    this.#connection = new Connection(options)
    this.#conditionalWrites = new ConditionalWrites(this.#connection)
  }

  objectStore(): ObjectStore {
    return this
  }

  async read(location: string, range?: ByteRange): Promise<Uint8Array> {
    // HTTP has no empty range.
    const span = range && `${range.offset}-${range.offset + Math.max(1, range.length) - 1}`
    const found = await download(this.#connection, addressOf(location), span)
    return found?.bytes.subarray(0, range?.length) ?? new Uint8Array()
  }

  async readTail(location: string, length: number): Promise<FileTail> {
    const address = addressOf(location)
    // Only an empty object has no tail.
    return (
      (await download(this.#connection, address, `-${length}`)) ??
      (await download(this.#connection, address))!
    )
  }

  /** A GET of one byte costs what a HEAD does, and unlike a HEAD tells a missing bucket from a missing file. */
  async stat(location: string): Promise<FileStatus> {
    const { size, modifiedMs, tag } = await this.readTail(location, 1)
    return { size, modifiedMs, tag }
  }

  async list(folder: string): Promise<string[]> {
    const files = await listObjects(this.#connection, folder, { isDeep: false })
    return files.map(({ location }) => fileNameOf(location))
  }

  listAfter(folder: string, after: string): Promise<FoundFile[]> {
    return listObjects(this.#connection, folder, { isDeep: false, after })
  }

  walk(folder: string): Promise<FoundFile[]> {
    return listObjects(this.#connection, folder, { isDeep: true })
  }

  async write(location: string, chunks: readonly Uint8Array[]): Promise<void> {
    const upload = this.create(location)
    await upload.append(chunks)
    await upload.close()
  }

  create(location: string): FileWriter {
    const upload = new Upload(this.#connection, addressOf(location), () => this.#uploads.delete(location))
    this.#uploads.set(location, upload)
    return upload
  }

  async putIfAbsent(location: string, bytes: Uint8Array): Promise<FileStatus | undefined> {
    return this.#conditionalWrites.putIfAbsent(addressOf(location), bytes)
  }

  putIfMatch(location: string, bytes: Uint8Array, tag: string | undefined): Promise<boolean> {
    return this.#conditionalWrites.putIfMatch(addressOf(location), bytes, tag)
  }

  /** An object is durable once it is there at all. */
  async flush(locations: readonly string[]): Promise<void> {
    for (const location of locations) await this.#uploads.get(location)?.close()
  }

  async publish(draft: string): Promise<boolean> {
    throw new FirnlakeError(
      'UNSUPPORTED_FEATURE',
      `Cannot rename ${draft}, since an object store has no renames. Do this on a local disk.`,
      { file: draft },
    )
  }

  /** A copy, made within the store. */
  async link(existing: string, location: string): Promise<void> {
    if (!isS3Location(existing) || !isS3Location(location)) {
      throw new FirnlakeError(
        'UNSUPPORTED_FEATURE',
        `Cannot share ${existing} with a table in another kind of storage. Keep both tables on S3 or both on disk, or append the rows to a new table.`,
        { file: existing },
      )
    }
    const [source, { Bucket, Key }] = [addressOf(existing), addressOf(location)]
    const CopySource = `${source.Bucket}/${source.Key}`.split('/').map(encodeURIComponent).join('/')
    await this.#connection.send(
      { Bucket, Key, location: existing },
      {
        verb: 'copy',
        attempt: (client, { newObject, customerKey }) =>
          client.copyObject({
            Bucket,
            Key,
            CopySource,
            CopySourceSSECustomerAlgorithm: customerKey.SSECustomerAlgorithm,
            CopySourceSSECustomerKey: customerKey.SSECustomerKey,
            ...newObject,
          }),
      },
    )
  }

  async delete(...locations: string[]): Promise<void> {
    await Promise.all(locations.map((location) => this.#uploads.get(location)?.abort()))
    await deleteObjects(this.#connection, locations.map(addressOf))
  }

  /** A folder is only a prefix of keys, and disappears with its last object. */
  async deleteEmptyFolders(): Promise<void> {}
}
