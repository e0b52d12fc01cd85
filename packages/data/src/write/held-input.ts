import { abortable, sharingThread } from '@firnlake/model/concurrency'
import { byteSize } from '../arrow/column.js'
import { isArrowData, isAsyncIterable } from '../arrow/input-shapes.js'
import { copyInput } from './detach-input.js'

// What a writer holds of a write until its commit, and how much memory that takes.

const OBJECT_BYTES = 64
const VALUE_BYTES = 24
const ARROW_COLUMN_BYTES = 1024
/** Deeper than any schema, so the value will be refused. */
const MAX_DEPTH = 100
const ITEMS_PER_STEP = 1024

/** A copy of some input, and about the memory that it takes. */
export interface Held {
  readonly data: unknown
  readonly bytes: number
}

/** Copies input that is all in memory. */
export function hold(input: unknown): Held {
  const data = copyInput(input)
  return { data, bytes: heapBytes(data, 0, new Set()) }
}

/** The start of a stream, which is read to learn whether the stream is short enough to share a commit. */
export class ReadAhead {
  readonly items: unknown[] = []
  bytes = 0
  isDone = false
  readonly #source: Iterable<unknown> | AsyncIterable<unknown>
  #iterator: Iterator<unknown> | AsyncIterator<unknown> | undefined

  constructor(source: Iterable<unknown> | AsyncIterable<unknown>) {
    this.#source = source
    // A Node.js stream that fails before its turn would end the process. Reading it later raises the error.
    if (isAsyncIterable(source)) (source as Partial<NodeJS.EventEmitter>).on?.('error', () => undefined)
  }

  /** Reads up to `maxBytes` at once, unless the source is asynchronous. Returns whether it could. */
  readNow(maxBytes: number): boolean {
    if (isAsyncIterable(this.#source)) return false
    const iterator = this.#source[Symbol.iterator]()
    this.#iterator = iterator
    while (!this.isDone && this.bytes <= maxBytes) this.#add(iterator.next())
    return true
  }

  /** Reads up to `maxBytes` of an asynchronous source. */
  async read(maxBytes: number, signal: AbortSignal | undefined): Promise<void> {
    const iterator = abortable(this.#source as AsyncIterable<unknown>, signal)
    this.#iterator = iterator
    while (!this.isDone && this.bytes <= maxBytes) {
      this.#add(await iterator.next())
      if (this.items.length % ITEMS_PER_STEP === 0) await sharingThread(() => undefined)
    }
  }

  /** The items read so far, and then the rest. It can be called once. */
  async *all(): AsyncGenerator<unknown> {
    yield* this.items.splice(0)
    for (let count = 1; ; count++) {
      const { done, value } = await this.#iterator!.next()
      if (done) return
      yield value
      if (count % ITEMS_PER_STEP === 0) await sharingThread(() => undefined)
    }
  }

  /** Lets a source that was not read to its end free what it holds. */
  async release(): Promise<void> {
    try {
      if (!this.isDone) await this.#iterator?.return?.()
    } catch {
      // The write has its outcome already.
    }
  }

  #add({ done, value }: IteratorResult<unknown>): void {
    if (done) this.isDone = true
    else {
      const { data, bytes } = hold(value)
      this.items.push(data)
      this.bytes += bytes
    }
  }
}

function heapBytes(value: unknown, depth: number, seen: Set<object>): number {
  if (typeof value === 'string') return VALUE_BYTES + value.length
  if (typeof value !== 'object' || value === null) return VALUE_BYTES
  if (ArrayBuffer.isView(value)) return OBJECT_BYTES + value.byteLength
  if (isArrowData(value)) {
    const batches = 'batches' in value ? value.batches : [value]
    return batches.reduce(
      (sum, { data }) => sum + byteSize(data) + ARROW_COLUMN_BYTES * data.children.length,
      0,
    )
  }
  // Only nested objects are remembered, which is enough to end the walk through one that holds itself.
  if (depth > MAX_DEPTH || (depth > 1 && seen.size === seen.add(value).size)) return VALUE_BYTES
  const isCollection = Array.isArray(value) || value instanceof Map || value instanceof Set
  let bytes = OBJECT_BYTES
  for (const member of isCollection ? value : Object.values(value))
    bytes += heapBytes(member, depth + 1, seen)
  return bytes
}
