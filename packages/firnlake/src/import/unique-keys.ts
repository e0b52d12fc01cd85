import { inputBatches, toRecordBatch, toRowObjects } from '@firnlake/data'
import { type Field, FirnlakeError } from '@firnlake/format'
import { show } from '@firnlake/format/internal'
import type * as arrow from 'apache-arrow'
import { toJsonText } from '../json-values.js'

/** Passes rows on, holding them to an upsert's rules for keys. A table that is being created has nothing to merge with. */
export async function* withUniqueKeys(
  rows: AsyncIterable<unknown>,
  fields: readonly Field[],
  key: readonly string[],
  table: string,
): AsyncGenerator<arrow.RecordBatch> {
  const seen = new Map<string, number>()
  for await (const batch of inputBatches(rows, fields, table)) {
    for (const values of toRowObjects(batch, fields, 'string')) {
      const [row, text] = [seen.size, key.map((name) => `${name} = ${toJsonText(values[name])}`).join(', ')]
      const column = key.find((name) => values[name] === null)
      if (column !== undefined)
        throw new FirnlakeError('MISSING_KEY', `The key ${show(column)} is null. Give it a value.`, {
          table,
          row,
          column,
        })
      if (seen.has(text)) {
        const problem = `row ${seen.get(text)} has the same key (${text}); keep one of them.`
        throw new FirnlakeError('DUPLICATE_KEY', `Cannot write to ${table}: row ${row}: ${problem}`, {
          table,
          row,
        })
      }
      seen.set(text, row)
    }
    yield toRecordBatch(batch)
  }
}
