import type { Batch } from '@firnlake/data/arrow/column'
import { ALWAYS, combine, type Predicate, referencedIds } from '@firnlake/model/expression/predicate'
import { columnsById } from '@firnlake/model/schema/columns'
import type { Field } from '@firnlake/model/schema/types'
import type { Context } from '../execution/context.js'
import type { Source } from './sources.js'
import { usedColumnsSql } from './used-columns.js'

/**
 * The source for a table function. `batches` gives its rows in just the fields that the query uses, and may skip those
 * that fail a predicate, which is the part of the query's condition that is about the `filterable` fields.
 */
export function computedSource(
  context: Context,
  name: string,
  fields: readonly Field[],
  filterable: readonly Field[],
  batches: (wanted: readonly Field[], predicate: Predicate) => AsyncIterable<Batch>,
): Source {
  const known = columnsById({ fields: filterable })
  const partOf = (predicate: Predicate): Predicate => {
    if ('operands' in predicate) return combine(predicate.kind, predicate.operands.map(partOf))
    return referencedIds(predicate).every((id) => known.has(id)) ? predicate : ALWAYS
  }
  return {
    name,
    fields,
    sql: async (use) => ({
      text: await usedColumnsSql(context, fields, use, (positions) => {
        const wanted = positions.map((position) => fields[position]!)
        return { fields: wanted, batches: batches(wanted, partOf(use.predicate)) }
      }),
      isWhole: true,
    }),
  }
}
