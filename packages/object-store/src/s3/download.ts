import { totalLength } from '@firnlake/model/bytes'
import type { FileTail } from '@firnlake/model/storage/storage'
import type { Address } from './address.js'
import type { Connection } from './connection.js'

/** Gets an object, or the part that an HTTP range names. `null` if that part lies past its end. */
export function download(connection: Connection, address: Address, range?: string): Promise<FileTail | null> {
  const { Bucket, Key } = address
  return connection.send<FileTail | null>(address, {
    verb: 'read',
    accept: ({ status }) => (status === 416 ? null : undefined),
    async attempt(client, { customerKey }) {
      const answer = await client.getObject({ Bucket, Key, Range: range && `bytes=${range}`, ...customerKey })
      const chunks: Uint8Array[] = []
      for await (const chunk of answer.Body as AsyncIterable<Uint8Array>) chunks.push(chunk)
      const received = totalLength(chunks)
      if (received !== (answer.ContentLength ?? received)) throw new Error('the answer was cut short')
      // `Buffer.concat` could use Node's shared pool, but callers hand the whole underlying buffer to worker threads.
      const whole = Buffer.allocUnsafeSlow(received)
      chunks.reduce((offset, chunk) => {
        whole.set(chunk, offset)
        return offset + chunk.length
      }, 0)
      const { ContentRange, LastModified, ETag } = answer
      return {
        // HTTP lets a server answer a range with the whole.
        bytes: range && !ContentRange ? cut(whole, range) : whole,
        size: ContentRange ? Number(ContentRange.split('/')[1]) : received,
        modifiedMs: LastModified?.getTime() ?? Date.now(),
        tag: ETag,
      }
    },
  })
}

function cut(whole: Uint8Array, range: string): Uint8Array {
  const [first, last] = range.split('-')
  return first ? whole.subarray(Number(first), Number(last) + 1) : whole.subarray(-Number(last))
}
