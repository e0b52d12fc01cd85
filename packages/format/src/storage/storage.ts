/** What storage knows of a file without reading it. */
export interface FileStatus {
  readonly size: number
  readonly modifiedMs: number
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
}

/** How a draft gets its name. */
export interface PublishOptions {
  /** Takes the place of any file of that name. */
  readonly replace?: boolean
  readonly modifiedMs?: number
}

/**
 * Where a table's files live. Files are written once under a fresh name and never changed, so only
 * `publish` has to be atomic. A missing file raises `FILE_NOT_FOUND`, and other failures `STORAGE_FAILED`.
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
  /** Gives a file a second name without copying it. Its bytes last until both names are deleted. */
  link(existing: string, location: string): Promise<void>
  /** The path at which another library can read a file, if it is on this machine. */
  pathOnDisk?(location: string): string | undefined
  /** Deletes a file if it exists. */
  delete(location: string): Promise<void>
  /** Removes a folder and those in it, as far as they are empty. */
  deleteEmptyFolders(folder: string): Promise<void>
}
