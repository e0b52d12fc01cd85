import { Writable } from 'node:stream'
import { isAsyncIterable } from '@firnlake/data/arrow/input-shapes'
import { abortable, sharingThread } from '@firnlake/model/concurrency'

/** What a stream needs of a writer. */
interface Sink {
  write(chunk: unknown): Promise<unknown>
  flush(): Promise<void>
  /** While the buffer is full, a promise that resolves once it has room. */
  room(): Promise<void> | undefined
}

const CHUNKS_PER_STEP = 256

/** Makes a write of each chunk of a stream. It goes on without awaiting them, so that they share commits. */
export class Feed {
  readonly #sink: Sink
  readonly #failed = new AbortController()
  readonly #fail = (error: unknown): void => this.#failed.abort({ error })
  #count = 0

  constructor(sink: Sink) {
    this.#sink = sink
  }

  /** Writes a whole source. Whether it resolves or rejects, every chunk that was taken has been settled. */
  async drain(source: AsyncIterable<unknown> | Iterable<unknown>): Promise<void> {
    const { signal } = this.#failed
    const chunks = isAsyncIterable(source) ? abortable(source, signal) : source
    try {
      for await (const chunk of chunks) {
        if (signal.aborted) break
        const pause = this.#write(chunk)
        if (pause) await pause
      }
    } finally {
      await this.#end()
    }
  }

  toWritable(): Writable {
    const writable = new Writable({
      objectMode: true,
      // A chunk that waited in the stream's own buffer would not have been copied yet.
      highWaterMark: 1,
      write: (chunk, _encoding, done) => {
        const pause = this.#write(chunk)
        if (pause) pause.then(() => done())
        else done()
      },
      final: (done) => void this.#end().then(() => done(), done),
    })
    const { signal } = this.#failed
    signal.addEventListener('abort', () => writable.destroy(signal.reason.error))
    return writable
  }

  /** Returns what to wait for before the next chunk, if anything. A source that never waits must not keep timers from firing. */
  #write(chunk: unknown): Promise<void> | undefined {
    this.#sink.write(chunk).catch(this.#fail)
    return (
      this.#sink.room() ??
      (++this.#count % CHUNKS_PER_STEP === 0 ? sharingThread(() => undefined) : undefined)
    )
  }

  async #end(): Promise<void> {
    await this.#sink.flush()
    const { aborted, reason } = this.#failed.signal
    if (aborted) throw reason.error
  }
}
