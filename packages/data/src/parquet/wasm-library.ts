import { once } from 'node:events'
import { createRequire } from 'node:module'
import { availableParallelism } from 'node:os'
import { Worker } from 'node:worker_threads'
import type * as ParquetWasm from 'parquet-wasm/node'

type Library = typeof ParquetWasm

/** Smaller input is done, in a few tens of milliseconds, before a worker could have loaded the library. */
const WORKER_FROM_BYTES = 2 * 2 ** 20
const MAX_WORKERS = Math.min(4, availableParallelism())
/** The library's memory never shrinks, so a worker is not kept for long. */
const IDLE_MS = 5000
/** A failed call that leaves more memory than this behind is worth a new instance. */
const MAX_WASTED_BYTES = 256 * 2 ** 20

/** A use of the library. It is sent to workers as text, so it may refer to nothing outside itself. */
export type LibraryCall<Options> = (library: Library, input: Uint8Array, options: Options) => Uint8Array

/** Makes a call to parquet-wasm: on a worker thread if `workBytes` is large, and then `input` is given up. */
export async function callLibrary<Options>(
  call: LibraryCall<Options>,
  input: Uint8Array,
  options: Options,
  workBytes: number,
): Promise<Uint8Array> {
  return workBytes < WORKER_FROM_BYTES ? callHere(call, input, options) : callOnWorker(call, input, options)
}

const libraryPath = (): string => createRequire(import.meta.url).resolve('parquet-wasm/node')

let instance: Library | undefined

/** Compiling the module takes a while, so it waits until it is needed. Only `require` can load it twice. */
function load(): Library {
  const require = createRequire(import.meta.url)
  const library: Library = require('parquet-wasm/node')
  delete require.cache[libraryPath()]
  return library
}

/**
 * A panic in the library never gives back its stack or memory, so a few hundred damaged files would
 * leave it unable to read a sound one. An instance that has panicked is therefore dropped.
 */
function callHere<Options>(call: LibraryCall<Options>, input: Uint8Array, options: Options): Uint8Array {
  instance ??= load()
  try {
    return call(instance, input, options)
  } catch (error) {
    // The library reports its own errors as a plain `Error`.
    const isOrderly = error instanceof Error && error.name === 'Error'
    if (!isOrderly || instance.wasmMemory().buffer.byteLength > MAX_WASTED_BYTES) instance = undefined
    throw error
  }
}

// An error ends the worker, and with it whatever state the library was left in.
const WORKER_PROGRAM = `
const { parentPort, workerData } = require('node:worker_threads')
const library = require(workerData)
parentPort.on('message', ({ call, input, options }) => {
  const output = require('node:vm').runInThisContext('(' + call + ')')(library, input, options)
  parentPort.postMessage(output, [output.buffer])
})`

const idle = new Map<Worker, NodeJS.Timeout>()
const waiting: (() => void)[] = []
let busyCount = 0

async function callOnWorker<Options>(
  call: LibraryCall<Options>,
  input: Uint8Array,
  options: Options,
): Promise<Uint8Array> {
  if (busyCount < MAX_WORKERS) busyCount++
  else await new Promise<void>((resolve) => waiting.push(resolve))
  try {
    const worker = takeWorker()
    if (!worker) return callHere(call, input, options)
    const isWholeBuffer = input.byteLength === input.buffer.byteLength
    worker.postMessage(
      { call: String(call), input, options },
      isWholeBuffer ? [input.buffer as ArrayBuffer] : [],
    )
    const [output] = await once(worker, 'message')
    rest(worker)
    return output
  } finally {
    const next = waiting.shift()
    if (next) next()
    else busyCount--
  }
}

/** `undefined` in a process that may start none, as under Node's permission model. */
function takeWorker(): Worker | undefined {
  for (const [worker, timer] of idle) {
    idle.delete(worker)
    clearTimeout(timer)
    worker.ref()
    return worker
  }
  try {
    return new Worker(WORKER_PROGRAM, { eval: true, workerData: libraryPath(), execArgv: [] })
  } catch {
    return undefined
  }
}

/** Neither the worker nor its timer keeps the process alive. */
function rest(worker: Worker): void {
  const retire = (): void => {
    idle.delete(worker)
    void worker.terminate()
  }
  worker.unref()
  idle.set(worker, setTimeout(retire, IDLE_MS).unref())
}
