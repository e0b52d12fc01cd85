import { publish } from '@firnlake/model/diagnostics'
import type { Runtime } from '@firnlake/model/runtime'
import type { WriterSettings } from './options.js'
import { Pace } from './pace.js'
import type { Write } from './write.js'

/** Commits some writes, and never throws. It resolves to the function that tells their callers the outcomes. */
type Commit = (writes: readonly Write[]) => Promise<() => void>

/** The writes that a writer holds, in order. It hands them on one commit's worth at a time. */
export class WriteBuffer {
  readonly #table: string
  readonly #runtime: Runtime
  readonly #maxBytes: number
  readonly #commit: Commit
  readonly #pace: Pace
  readonly #waiting: Write[] = []
  readonly #unread: { readonly write: Write; read(): Promise<void> }[] = []
  /** Those who wait for a call, and all before it, to be settled. Oldest first. */
  readonly #flushes: { readonly call: number; resolve(): void }[] = []
  #committing: readonly Write[] = []
  #isReading = false
  #bytes = 0
  #isRunning = false
  /** Set while the next commit waits. */
  #wake: (() => void) | undefined
  /** Set while the buffer is full. */
  #full: Full | undefined

  constructor(
    table: string,
    runtime: Runtime,
    { flushMs, maxBufferedBytes }: WriterSettings,
    commit: Commit,
  ) {
    this.#table = table
    this.#runtime = runtime
    this.#maxBytes = maxBufferedBytes
    this.#commit = commit
    this.#pace = new Pace(flushMs)
  }

  /** About the memory that the unsettled writes take. */
  get bytes(): number {
    return this.#bytes
  }

  /** While the buffer is full, a promise that resolves once it has room. */
  get room(): Promise<void> | undefined {
    return this.#full?.ended
  }

  /** Takes a write. An `unread` one comes with the function that reads it, which never throws. */
  add(write: Write, read?: () => Promise<void>): void {
    this.#waiting.push(write)
    if (read) this.#unread.push({ write, read })
    this.#pace.arrive(this.#runtime.now(), this.#waiting.length + this.#committing.length)
    this.#resize(write.bytes)
    if (!this.#isRunning) void this.#run()
  }

  /** Commits without waiting, and resolves once every write so far is settled. */
  async flush(): Promise<void> {
    const last = this.#waiting.at(-1) ?? this.#committing.at(-1)
    if (!last) return
    const flushed = new Promise<void>((resolve) => this.#flushes.push({ call: last.call, resolve }))
    this.#wake?.()
    return flushed
  }

  async #run(): Promise<void> {
    this.#isRunning = true
    // Writes that are made in one turn of the event loop share a commit.
    await this.#runtime.sleep(0)
    while (this.#waiting.length > 0) {
      await this.#gather()
      this.#pace.beginCommit(this.#runtime.now())
      const writes = this.#waiting.splice(0, this.#commitSize())
      this.#committing = writes
      const acknowledge = await this.#commit(writes)
      this.#pace.acknowledge(writes.length)
      this.#committing = []
      acknowledge()
      this.#resize(-writes.reduce((sum, { bytes }) => sum + bytes, 0))
      while (this.#flushes[0] && this.#flushes[0].call <= writes.at(-1)!.call)
        this.#flushes.shift()!.resolve()
      await this.#runtime.sleep(0)
      this.#pace.resume(this.#runtime.now())
    }
    this.#isRunning = false
  }

  /** Waits until the next commit is due. */
  async #gather(): Promise<void> {
    while (this.#waiting[0]!.kind === 'unread') await this.#pause(undefined)
    const waitMs = this.#waitMs()
    if (waitMs > 0 && (await this.#pause(waitMs)) === 'elapsed')
      this.#pace.waited(this.#runtime.now(), this.#waiting.length)
  }

  async #pause(ms: number | undefined): Promise<'woken' | 'elapsed'> {
    const timer = new AbortController()
    const outcome = await new Promise<'woken' | 'elapsed'>((resolve) => {
      this.#wake = () => resolve('woken')
      if (ms !== undefined) this.#runtime.sleep(ms, timer.signal).then(() => resolve('elapsed'))
    })
    this.#wake = undefined
    if (outcome === 'woken') timer.abort()
    return outcome
  }

  #waitMs(): number {
    const isTask = [this.#waiting[0]!, this.#waiting.at(-1)!].some(({ kind }) => kind === 'task')
    const isDue = isTask || this.#flushes.length > 0 || this.#bytes >= this.#maxBytes / 2
    return isDue ? 0 : this.#pace.waitMs(this.#runtime.now())
  }

  /** How many writes share the next commit. It takes about half the buffer at most, so that the other half can fill meanwhile. */
  #commitSize(): number {
    let bytes = 0
    const end = this.#waiting.findIndex((write) => {
      const isPast = write.kind !== 'rows' || bytes >= this.#maxBytes / 2
      bytes += write.bytes
      return isPast
    })
    return end < 0 ? this.#waiting.length : Math.max(end, 1)
  }

  #resize(bytes: number): void {
    this.#bytes += bytes
    if (this.#bytes >= this.#maxBytes) this.#full ??= fullSince(this.#runtime.now())
    else if (this.#full) {
      const durationMs = this.#runtime.now() - this.#full.sinceMs
      this.#full.end()
      this.#full = undefined
      publish('firnlake:wait', { table: this.#table, reason: 'back-pressure', durationMs })
    }
    this.#readNext()
    if (this.#wake && this.#waitMs() === 0) this.#wake()
  }

  /** Streams are read one at a time, and only while there is room or all else waits for them. */
  #readNext(): void {
    const [next] = this.#unread
    if (!next || this.#isReading || (this.#full && next.write !== this.#waiting[0])) return
    const { bytes } = next.write
    this.#isReading = true
    void next.read().then(() => {
      this.#unread.shift()
      this.#isReading = false
      if (next.write === this.#waiting[0]) this.#wake?.()
      this.#resize(next.write.bytes - bytes)
    })
  }
}

/** A time during which the buffer is full. */
interface Full {
  readonly sinceMs: number
  readonly ended: Promise<void>
  end(): void
}

function fullSince(sinceMs: number): Full {
  let end!: () => void
  const ended = new Promise<void>((resolve) => {
    end = resolve
  })
  return { sinceMs, ended, end }
}
