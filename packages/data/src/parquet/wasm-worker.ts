// The program of the worker threads that wasm-library.ts starts. A call that throws ends the worker, and with it
// whatever state the library was left in.
import { parentPort } from 'node:worker_threads'
import { runWasmCall, type WasmCall } from './wasm-calls.js'

parentPort!.on('message', (call: WasmCall) => {
  const output = runWasmCall(call)
  parentPort!.postMessage(output, [output.buffer as ArrayBuffer])
})
