import { once } from 'node:events'
import { createRequire } from 'node:module'
import { availableParallelism } from 'node:os'
import { Worker } from 'node:worker_threads'
import pLimit from 'p-limit'
import { runWasmCall, type WasmCall } from './wasm-calls.js'

// parquet-wasm handles nested columns, and the rarer types, encodings and codecs. It gets at most one row group at
// a time, since its memory never shrinks. We read and write the files around the pages ourselves.

/** Smaller input is done, in a few tens of milliseconds, before a worker could have loaded the library. */
const WORKER_FROM_BYTES = 2 * 2 ** 20
const MAX_WORKERS = Math.min(4, availableParallelism())
/** The library's memory never shrinks, so a worker is not kept for long. */
const IDLE_MS = 5000

const onceWorkerIsFree = pLimit(MAX_WORKERS)
/** Each idle worker, with the timer that ends it. */
const idle = new Map<Worker, NodeJS.Timeout>()

/** Makes a call to parquet-wasm. If `workBytes` is large it runs on a worker thread, which takes over the input's memory. */
export async function callLibrary(call: WasmCall, workBytes: number): Promise<Uint8Array> {
  return workBytes < WORKER_FROM_BYTES ? runWasmCall(call) : onceWorkerIsFree(callOnWorker, call)
}

async function callOnWorker(call: WasmCall): Promise<Uint8Array> {
  const worker = takeWorker()
  if (!worker) return runWasmCall(call)
  const { buffer, byteLength } = call.input
  worker.postMessage(call, byteLength === buffer.byteLength ? [buffer as ArrayBuffer] : [])
  const [output] = await once(worker, 'message')
  keepIdle(worker)
  return output
}

/** `undefined` in a process that may start no workers, as under Node's permission model. */
function takeWorker(): Worker | undefined {
  for (const [worker, timer] of idle) {
    idle.delete(worker)
    clearTimeout(timer)
    worker.ref()
    return worker
  }
  try {
    // The `imports` of the nearest package.json say where wasm-worker.ts was compiled or bundled to.
    return new Worker(createRequire(import.meta.url).resolve('#wasm-worker'), { execArgv: [] })
  } catch {
    return undefined
  }
}

/** Neither an idle worker nor its timer keeps the process alive. */
function keepIdle(worker: Worker): void {
  const retire = (): void => {
    idle.delete(worker)
    void worker.terminate()
  }
  worker.unref()
  idle.set(worker, setTimeout(retire, IDLE_MS).unref())
}
