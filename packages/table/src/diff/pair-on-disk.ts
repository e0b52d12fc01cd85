import { readFile, rm, writeFile } from 'node:fs/promises'
import { type Batch, retyped, toRecordBatch } from '@firnlake/data/arrow/column'
import { type Pairing, type PairingRules, pairRows } from '@firnlake/data/compute/pair-rows'
import { temporaryFailure } from '@firnlake/model/storage/disk-errors'
import * as arrow from 'apache-arrow'
import { Scratch } from '../storage/scratch.js'

/** `pairRows`, with temporary files for what does not fit in memory. */
export async function* pairOnDisk(
  left: AsyncIterable<Batch>,
  right: AsyncIterable<Batch>,
  keysOf: PairingRules['keysOf'],
  folder: string | undefined,
): AsyncGenerator<Pairing> {
  const scratch = new Scratch(folder)
  const fail = (error: unknown): Promise<never> =>
    Promise.reject(temporaryFailure('STORAGE_FAILED', error, folder))
  const spill: PairingRules['spill'] = async (batch) => {
    const path = scratch.newPath('arrow')
    await writeFile(path, arrow.tableToIPC(new arrow.Table(toRecordBatch(batch)))).catch(fail)
    return loader(path, batch.type)
  }
  // Apart from `spill`, so that the function that is kept does not keep the batch.
  const loader = (path: string, type: arrow.Struct) => async (): Promise<Batch> => {
    const bytes = await readFile(path).catch(fail)
    await rm(path)
    return retyped(arrow.tableFromIPC(bytes).batches[0]!.data, type) as Batch
  }
  try {
    yield* pairRows(left, right, { keysOf, spill })
  } finally {
    scratch.remove()
  }
}
