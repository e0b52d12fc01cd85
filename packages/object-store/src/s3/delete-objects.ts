import { groupBy, pack } from '@firnlake/model/collections'
import { FirnlakeError, show } from '@firnlake/model/errors'
import { MAX_DELETE_BATCH } from '@firnlake/model/storage/storage'
import type { Address } from './address.js'
import type { Connection } from './connection.js'

const FAILURES_TO_NAME = 3
const TRANSIENT_CODES = /^(InternalError|SlowDown|ServiceUnavailable)/
/** A batch is sent as XML, which cannot carry these characters intact. A key that has one is deleted alone. */
const UNFIT_FOR_XML = /[\p{Cc}\u2028\uFFFE\uFFFF]/u

/** Deletes objects by the thousand. A key that the store refuses does not keep the others from going. */
export async function deleteObjects(connection: Connection, addresses: readonly Address[]): Promise<void> {
  const refusals: Refusal[] = []
  const groups = groupBy(addresses, ({ Bucket, Key, location }) =>
    UNFIT_FOR_XML.test(Key) ? location : Bucket,
  )
  const batches = [...groups.values()].flatMap((group) => pack(group, () => 1, MAX_DELETE_BATCH))
  for (const batch of batches) refusals.push(...(await deleteBatch(connection, batch)))
  if (refusals.length === 0) return
  const named = refusals
    .slice(0, FAILURES_TO_NAME)
    .map(({ address, code }) => `${address.location} (${code})`)
  const isDenied = refusals.every(({ code }) => code === 'AccessDenied')
  throw new FirnlakeError(
    isDenied ? 'ACCESS_DENIED' : 'STORAGE_FAILED',
    `Could not delete ${refusals.length} of ${addresses.length} files: ${named.join(', ')}${refusals.length > named.length ? ' and others' : ''}. Check the permissions and any object locks, and try again.`,
    { file: refusals[0]!.address.location },
  )
}

interface Refusal {
  readonly address: Address
  readonly code: string
}

async function deleteBatch(connection: Connection, batch: readonly Address[]): Promise<Refusal[]> {
  const first = batch[0]!
  const { Bucket, Key } = first
  if (batch.length === 1) {
    await connection.send<object>(first, {
      verb: 'delete',
      attempt: (client) => client.deleteObject({ Bucket, Key }),
      accept: ({ code }) => (code === 'NoSuchKey' ? {} : undefined),
    })
    return []
  }
  const byKey = new Map(batch.map((address) => [address.Key, address]))
  let attempts = 0
  return connection.send(first, {
    verb: `delete ${batch.length} files, among them`,
    async attempt(client, { retries }) {
      const Objects = batch.map(({ Key }) => ({ Key }))
      const { Errors = [] } = await client.deleteObjects({ Bucket, Delete: { Objects, Quiet: true } })
      // The answer is 200 whatever became of the keys. Deleting the others again does no harm.
      if (++attempts <= retries && Errors.some(({ Code = '' }) => TRANSIENT_CODES.test(Code)))
        throw new Error('the store was too busy for some of them')
      return Errors.filter(({ Code }) => Code !== 'NoSuchKey').map(({ Key = '', Code = '' }) => ({
        address: byKey.get(Key) ?? first,
        code: /^\w+$/.test(Code) ? Code : show(Code),
      }))
    },
  })
}
