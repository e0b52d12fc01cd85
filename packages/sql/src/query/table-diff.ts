import { arrowType } from '@firnlake/data/arrow/arrow-types'
import { type Batch, makeBatch, retyped } from '@firnlake/data/arrow/column'
import { constantColumn } from '@firnlake/data/arrow/constant-column'
import { take } from '@firnlake/data/arrow/kernels'
import { valueBuilder } from '@firnlake/data/arrow/value-builder'
import type { Pairing } from '@firnlake/data/compute/pair-rows'
import { aboutTable } from '@firnlake/model/errors'
import type { Predicate } from '@firnlake/model/expression/predicate'
import { requireSupportedTypes, withIdsAfter } from '@firnlake/model/schema/columns'
import type { Field } from '@firnlake/model/schema/types'
import { toField } from '@firnlake/table/arguments/schema-input'
import { bind, compare } from '@firnlake/table/diff/diff'
import { changeTests, keyFields, pairByKey } from '@firnlake/table/diff/differences'
import { RowReader } from '@firnlake/table/diff/row-reader'
import type { VersionName } from '@firnlake/table/diff/version-names'
import { versionNamed } from '@firnlake/table/scan/version-text'
import { adapterOf, type Table } from '@firnlake/table/table'
import type * as arrow from 'apache-arrow'
import type { Context } from '../execution/context.js'
import type { ChangesCall } from '../syntax/table-changes.js'
import { computedSource } from './computed-source.js'
import type { Source } from './sources.js'

/** Above the ids of a diff's own columns, and below those of metadata columns. */
const SPARE_IDS = 2 ** 30 + 2 ** 29

/** The net difference between two versions. Without `to`, up to the head of the branch. */
export async function diffSource(
  context: Context,
  table: Table,
  branch: string | undefined,
  call: ChangesCall,
): Promise<Source> {
  const [adapter, { signal }] = [adapterOf(table)!, context]
  const nameOf = async (value: unknown): Promise<VersionName | undefined> => {
    if (typeof value === 'string') return versionNamed(table, value)
    return value instanceof Date ? { asOf: value } : (value as VersionName | undefined)
  }
  const [from, to] = [await nameOf(call.from), await nameOf(call.to ?? (branch && { ref: branch }))]
  const bound = await bind(adapter, { from, to, on: call.on, signal }).catch((error) =>
    Promise.reject(aboutTable(table.name, error)),
  )
  const { shown, compared, keys } = bound
  const [kind, changed, before] = withIdsAfter(SPARE_IDS, [
    toField(['_change_type'], 'string'),
    toField(['_changed_columns'], { list: 'string' }),
    { id: 0, name: '_before', required: false, type: { kind: 'struct', fields: shown } },
  ]) as [Field, Field, Field]

  function batchOf({ left, right }: Pairing, wanted: readonly Field[]): Batch {
    const { batch, rows } = (right ?? left)!
    const columnOf = (field: Field): arrow.Data => {
      if (shown.includes(field)) return take(batch.children[shown.indexOf(field)]!, rows)
      if (field === kind)
        return constantColumn(kind, left ? (right ? 'update' : 'delete') : 'insert', rows.length)
      if (!left || !right) return constantColumn(field, undefined, rows.length)
      if (field === before) return retyped(take(left.batch, left.rows), arrowType(before.type))
      const [names, tests] = [valueBuilder(changed), changeTests(left, right, compared)]
      for (const pair of rows.keys())
        names.add(compared.flatMap(({ name }, at) => (tests[at]!(pair) ? name : [])))
      return names.finish()
    }
    return makeBatch(wanted, rows.length, wanted.map(columnOf))
  }
  async function* batches(wanted: readonly Field[], predicate: Predicate): AsyncGenerator<Batch> {
    requireSupportedTypes(shown)
    const reader = new RowReader(bound.reader.columns, predicate, signal)
    for await (const pairing of pairByKey(await compare(adapter, { ...bound, reader }), shown))
      yield batchOf(pairing, wanted)
  }
  // A filter on another column could hide one half of an update, which would then pass for an insert.
  const filterable = keys.length > 0 ? keyFields(bound) : compared
  return computedSource(context, table.name, [...shown, kind, changed, before], filterable, batches)
}
