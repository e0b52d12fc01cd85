import { FirnlakeError } from '@firnlake/format'
import { groupBy } from '@firnlake/model/collections'
import { canonicalLocation, folderOf } from '@firnlake/model/storage/location'

/** Files in memory, each of which knows whether it would survive a power cut. */
export class Disk {
  /** By path: `{ bytes, modifiedMs, state }`, the state being `cached`, `durable` or `doomed`. */
  files = new Map()
  /** Hears of each name that is `published`, `deleted`, or `lost` in a power cut. */
  onChange
  /** The names that `publish` and `link` gave and no flush has covered, oldest first. */
  #looseNames = []
  #now

  constructor(now) {
    this.#now = now
  }

  read(location, { offset = 0, length = Infinity } = {}) {
    return new Uint8Array(this.#file(location).bytes.subarray(offset, offset + length))
  }

  stat(location) {
    const { bytes, modifiedMs } = this.#file(location)
    return { size: bytes.length, modifiedMs }
  }

  walk(folder) {
    const prefix = `${canonicalLocation(folder)}/`
    return [...this.files.keys()]
      .filter((path) => path.startsWith(prefix))
      .map((path) => ({ location: `file://${path}`, ...this.stat(path) }))
  }

  list(folder) {
    const prefix = `${canonicalLocation(folder)}/`
    return [...this.files.keys()]
      .filter((path) => path.startsWith(prefix) && !path.includes('/', prefix.length))
      .map((path) => path.slice(prefix.length))
  }

  create(location) {
    const path = canonicalLocation(location)
    if (this.files.has(path)) throw new Error(`${path} is written a second time.`)
    this.files.set(path, { bytes: Buffer.alloc(0), modifiedMs: this.#now(), state: 'cached' })
  }

  append(location, bytes) {
    const file = this.#file(location)
    Object.assign(file, { bytes: Buffer.concat([file.bytes, bytes]), modifiedMs: this.#now() })
    if (file.state === 'durable') file.state = 'cached'
  }

  publish(draft, location, { replace, modifiedMs } = {}) {
    const [file, path] = [this.#file(draft), canonicalLocation(location)]
    file.modifiedMs = modifiedMs ?? file.modifiedMs
    if (this.files.has(path) && !replace) return false
    this.#name(file, path)
    this.files.delete(canonicalLocation(draft))
    this.onChange?.({ kind: 'published', path, bytes: file.bytes, modifiedMs: file.modifiedMs })
    return true
  }

  link(existing, location) {
    const path = canonicalLocation(location)
    if (this.files.has(path)) throw new FirnlakeError('STORAGE_FAILED', `The name ${path} is taken.`)
    this.#name(this.#file(existing), path)
  }

  /** A file's folder is flushed with it, and so is every name there. */
  flush(locations) {
    this.#settle(locations, 'durable')
    const folders = new Set(locations.map((location) => folderOf(canonicalLocation(location))))
    this.#looseNames = this.#looseNames.filter(({ path }) => !folders.has(folderOf(path)))
  }

  /** Linux reports a failed flush once. A second one succeeds, though the pages never reach the disk. */
  failFlush(locations) {
    this.#settle(locations, 'doomed')
  }

  delete(location) {
    const path = canonicalLocation(location)
    if (this.files.delete(path)) this.onChange?.({ kind: 'deleted', path })
  }

  /** What was not flushed is gone, cut short, or zeros of the right length. */
  losePower(random) {
    this.#loseNames(random)
    for (const [path, file] of this.files) {
      if (file.state === 'durable') continue
      const { length } = file.bytes
      file.state = 'durable'
      file.bytes = random.pick([
        undefined,
        file.bytes.subarray(0, random.fraction() * length),
        Buffer.alloc(length),
      ])
      if (!file.bytes) this.files.delete(path)
    }
  }

  #name(file, path) {
    this.#looseNames.push({ path, replaced: this.files.get(path) })
    this.files.set(path, file)
  }

  /** The names of one folder reach the disk in order, so it is the last few that are lost. */
  #loseNames(random) {
    for (const names of groupBy(this.#looseNames.splice(0), ({ path }) => folderOf(path)).values()) {
      for (const { path, replaced } of names.slice(random.between(0, names.length)).reverse()) {
        if (!this.files.delete(path)) continue
        if (replaced) this.files.set(path, replaced)
        this.onChange?.({ kind: 'lost', path })
      }
    }
  }

  #settle(locations, state) {
    for (const file of locations.map((location) => this.#file(location))) {
      if (file.state === 'cached') file.state = state
    }
  }

  #file(location) {
    const file = this.files.get(canonicalLocation(location))
    if (file) return file
    throw new FirnlakeError('FILE_NOT_FOUND', `The file ${location} does not exist.`, { file: location })
  }
}
