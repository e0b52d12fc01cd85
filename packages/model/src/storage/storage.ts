/** The most files that one call of `delete` takes. */
export const MAX_DELETE_BATCH = 1000

/** What storage knows of a file without reading it. */
export interface FileStatus {
  readonly size: number
  /** On an object store this is by the store's clock, and may be cut to the second. */
  readonly modifiedMs: number
  /** An object store's mark of the contents, its ETag. */
  readonly tag?: string
}

/** The last bytes of a file. */
export interface FileTail extends FileStatus {
  readonly bytes: Uint8Array
}

/** A file that a listing found. */
export interface FoundFile extends FileStatus {
  readonly location: string
}

/** A part of a file. */
export interface ByteRange {
  readonly offset: number
  readonly length: number
}

/** A file being written in pieces. */
export interface FileWriter {
  append(chunks: readonly Uint8Array[]): Promise<void>
  close(): Promise<void>
  /** On an object store, gives up a file before `close`, and leaves any older one of its name. */
  abort?(): Promise<void>
  /** On a disk, where others can see an unfinished file, sets its time to now. */
  touch?(): Promise<void>
}

/** How a draft gets its name. */
export interface PublishOptions {
  /** Takes the place of any file of that name. */
  readonly replace?: boolean
  readonly modifiedMs?: number
}

/** What an object store has in place of renames, and to save round trips. A file shows there whole or not at all. */
export interface ObjectStore {
  /**
   * Writes a file, or gives `undefined` if the name is taken, perhaps by an attempt of this call whose answer was lost.
   * Raises `COMMIT_STATE_UNKNOWN` if the file may have been written, or may yet be. After any other error it was not.
   */
  putIfAbsent(location: string, bytes: Uint8Array): Promise<FileStatus | undefined>
  /** Replaces a file if it still has this `tag`. A store that cannot check that replaces it in any case. */
  putIfMatch(location: string, bytes: Uint8Array, tag: string | undefined): Promise<boolean>
  /** At most `length` bytes from the end of a file. */
  readTail(location: string, length: number): Promise<FileTail>
  /** The files directly inside a folder whose names sort after the given one, in order. */
  listAfter(folder: string, name: string): Promise<FoundFile[]>
}

/**
 * Where a table's files live. Files are written once under a fresh name, and only `publish` and `putIfMatch` replace
 * one, in one step. So one `read` never mixes two files, but several may. A missing file raises `FILE_NOT_FOUND`, and other failures `STORAGE_FAILED`.
 */
export interface Storage {
  /** The whole file, or a range of it. A range that runs past the end comes back short. */
  read(location: string, range?: ByteRange): Promise<Uint8Array>
  stat(location: string): Promise<FileStatus>
  /** The names of the files directly inside a folder; none if the folder does not exist. */
  list(folder: string): Promise<string[]>
  /** Every file in a folder, at any depth. Links are neither listed nor followed. */
  walk(folder: string): Promise<FoundFile[]>
  /** Writes a new file, and the folders above it. It is not durable until `flush`. */
  write(location: string, chunks: readonly Uint8Array[]): Promise<void>
  /** Like `write`, for a file too large to hold in memory. */
  create(location: string): FileWriter
  /** Makes the files, and their names in their folders, survive a power cut. */
  flush(locations: readonly string[]): Promise<void>
  /** Moves a written file to a name beside it, in one step. False if the name is taken, and then the draft stays. */
  publish(draft: string, location: string, options?: PublishOptions): Promise<boolean>
  /** Gives a file a second name without reading it. Its bytes last until both names are deleted. */
  link(existing: string, location: string): Promise<void>
  /** The path at which another library can read a file, if it is on this machine. */
  pathOnDisk?(location: string): string | undefined
  /** The object store that a location is in, if it is in one. There, `publish` is refused. */
  objectStore?(location: string): ObjectStore | undefined
  /** Deletes those of the files that exist, in no order. For any number of them, see `inDeleteBatches`. */
  delete(...locations: string[]): Promise<void>
  /** Removes a folder and those in it, as far as they are empty. It need not look more than `depth` levels down. */
  deleteEmptyFolders(folder: string, depth?: number): Promise<void>
}
