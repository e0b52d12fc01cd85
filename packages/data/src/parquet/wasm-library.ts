import { createRequire } from 'node:module'
import type * as ParquetWasm from 'parquet-wasm/node'

type Library = typeof ParquetWasm

/** A failed call that leaves more memory than this behind is worth a new instance. */
const MAX_WASTED_BYTES = 256 * 2 ** 20

let instance: Library | undefined

/** Compiling the module takes a while, so it waits until a data file is needed. Only `require` can load it twice. */
function load(): Library {
  const require = createRequire(import.meta.url)
  const library: Library = require('parquet-wasm/node')
  delete require.cache[require.resolve('parquet-wasm/node')]
  return library
}

/**
 * Makes calls to parquet-wasm. A panic in it never gives back its stack or memory, so a few hundred damaged
 * files would leave it unable to read a sound one. An instance that has panicked is therefore dropped.
 */
export function withLibrary<Result>(use: (library: Library) => Result): Result {
  instance ??= load()
  try {
    return use(instance)
  } catch (error) {
    // The library reports its own errors as a plain `Error`.
    const isOrderly = error instanceof Error && error.name === 'Error'
    if (!isOrderly || instance.wasmMemory().buffer.byteLength > MAX_WASTED_BYTES) instance = undefined
    throw error
  }
}
