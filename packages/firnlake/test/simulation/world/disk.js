import { canonicalLocation, FirnlakeError, folderOf } from '@firnlake/format'

/** Files in memory, each of which knows whether it would survive a power cut. */
export class Disk {
  /** By path: `{ bytes, modifiedMs, state }`, the state being `cached`, `durable` or `doomed`. */
  files = new Map()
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
    return [...this.files.keys()]
      .filter((path) => path.startsWith(`${canonicalLocation(folder)}/`))
      .map((path) => ({ location: `file://${path}`, ...this.stat(path) }))
  }

  list(folder) {
    const path = canonicalLocation(folder)
    return [...this.files.keys()]
      .filter((each) => folderOf(each) === path)
      .map((each) => each.slice(path.length + 1))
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

  flush(locations) {
    this.#settle(locations, 'durable')
  }

  /** Linux reports a failed flush once. A second one succeeds, though the pages never reach the disk. */
  failFlush(locations) {
    this.#settle(locations, 'doomed')
  }

  delete(location) {
    this.files.delete(canonicalLocation(location))
  }

  /** What was not flushed is gone, cut short, or zeros of the right length. */
  losePower(random) {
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
