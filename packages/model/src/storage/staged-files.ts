import { mapConcurrently } from '../concurrency.js'
import { unlessMissing } from '../errors.js'
import { deleteQuietly } from './delete-batches.js'
import { fileNameOf, folderOf } from './location.js'
import type { FileWriter, Storage } from './storage.js'

/** How often an unfinished file is touched. That is how an erasure tells a slow write from one that crashed. */
export const PULSE_MS = 1000

interface StagedFile {
  readonly location: string
  /** False for a file of the user's, or of a commit that has landed. A failed commit must leave it alone. */
  isOurs: boolean
  isFlushed: boolean
  /** When its first piece was written, if more followed. */
  begunMs?: Promise<number | undefined>
  pulse?: NodeJS.Timeout
}

/**
 * Files written for a commit that has not landed. Writing through this class is what guarantees that
 * each is flushed before the swap, or deleted if the commit fails.
 */
export class StagedFiles {
  readonly storage: Storage
  readonly #files: StagedFile[] = []
  readonly #parts = new Set<StagedFiles>()
  #whole: StagedFiles | undefined
  #wasKept = false
  #wasDiscarded = false

  constructor(storage: Storage) {
    this.storage = storage
  }

  write(location: string, chunks: readonly Uint8Array[]): Promise<void> {
    this.#files.push({ location, isOurs: true, isFlushed: false })
    return this.storage.write(location, chunks)
  }

  create(location: string): FileWriter {
    const { storage } = this
    const file: StagedFile = { location, isOurs: true, isFlushed: false }
    this.#files.push(file)
    const writer = storage.create(location)
    const noteBeginning = (): Promise<unknown> =>
      (file.begunMs ??= storage.stat(location).then(({ modifiedMs }) => modifiedMs, unlessMissing))
    const touch = (): Promise<void> =>
      noteBeginning()
        .then(() => writer.touch?.())
        .catch(() => clearInterval(file.pulse))
    let pieces = 0
    return {
      async append(chunks) {
        if (++pieces > 1 && !storage.objectStore?.(location)) await noteBeginning()
        await writer.append(chunks)
        if (writer.touch) file.pulse ??= setInterval(touch, PULSE_MS).unref()
      },
      close() {
        clearInterval(file.pulse)
        return writer.close()
      },
    }
  }

  link(existing: string, location: string): Promise<void> {
    this.#files.push({ location, isOurs: true, isFlushed: false })
    return this.storage.link(existing, location)
  }

  /** Adds an existing file of the user's, to be flushed with the rest but never deleted. */
  borrow(location: string): void {
    this.#files.push({ location, isOurs: false, isFlushed: false })
  }

  /** Nests another set in this set, to be flushed and deleted with it. The nested set leaves any earlier parent, and can still be discarded alone. */
  include(part = new StagedFiles(this.storage)): StagedFiles {
    if (part.#whole) part.#whole.#parts.delete(part)
    part.#whole = this
    this.#parts.add(part)
    return part
  }

  #all(): StagedFile[] {
    return [...this.#files, ...[...this.#parts].flatMap((part) => part.#all())]
  }

  /** Whether our files are all there, and were begun after a time by the storage's clock. */
  async areAllWrittenAfter(ms: number): Promise<boolean> {
    const ours = this.#all().filter(({ isOurs }) => isOurs)
    const areLater = await mapConcurrently(ours, 32, async ({ location, begunMs }) => {
      const status = await this.storage.stat(location).catch(unlessMissing)
      return status !== undefined && ((await begunMs) ?? status.modifiedMs) > ms
    })
    return areLater.every(Boolean)
  }

  /** Flushes, in one go, whatever the given sets have not flushed yet. They share one storage. */
  static async flush(sets: readonly StagedFiles[]): Promise<void> {
    const pending = sets.flatMap((set) => set.#all().filter(({ isFlushed }) => !isFlushed))
    if (pending.length > 0) await sets[0]!.storage.flush(pending.map(({ location }) => location))
    for (const file of pending) file.isFlushed = true
  }

  /** Runs work that writes into this set, before any commit has been tried. */
  async discardOnFailure<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work()
    } catch (error) {
      await this.discard()
      throw error
    }
  }

  /** Whether a commit with these files has landed, or may have. */
  get wasKept(): boolean {
    return this.#wasKept
  }

  /** Leaves the files so far to a commit that has landed, or may have. No later failure deletes them. */
  keep(): void {
    this.#wasKept = true
    for (const file of this.#files) file.isOurs = false
    for (const part of this.#parts) part.keep()
  }

  /** Whether its files have been deleted, so that a later run of the work must write them again. */
  get wasDiscarded(): boolean {
    return this.#wasDiscarded
  }

  /** Deletes the files. A failure to delete leaves an orphan, and must not hide why the commit failed. */
  async discard(): Promise<void> {
    this.#wasDiscarded = true
    for (const part of this.#parts) await part.discard()
    for (const { pulse } of this.#files) clearInterval(pulse)
    const ours = this.#files.splice(0).filter(({ isOurs }) => isOurs)
    await deleteQuietly(
      this.storage,
      ours.map(({ location }) => location),
    )
    // A partition's folder is named by its values, which an erasure may have taken while these files were written.
    for (const own of new Set(ours.map(({ location }) => folderOf(location))))
      for (let folder = own; fileNameOf(folder).includes('='); folder = folderOf(folder))
        await this.storage.deleteEmptyFolders(folder, 0).catch(() => undefined)
  }
}
