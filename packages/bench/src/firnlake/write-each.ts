import type { Table } from 'firnlake'
import { eventRows } from '../events.js'
import type { Reply, Request } from '../operations.js'
import { Tally } from './tally.js'

/** Times a loop that awaits each write. */
export async function writeEach(
  table: Table,
  { through, firstId, writes, rowsEach }: Request<'writeEach'>,
): Promise<Reply<'writeEach'>> {
  const inputs = Array.from({ length: writes }, (_, index) => eventRows(firstId + index * rowsEach, rowsEach))
  const tally = new Tally()
  const start = performance.now()
  const writer = through === 'writer' ? table.writer() : undefined
  for (const rows of inputs) tally.add(await (writer ? writer.write(rows) : table.append(rows)))
  await writer?.close()
  return { ms: performance.now() - start, ...tally.written }
}
