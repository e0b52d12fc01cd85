import { toRowValue } from '@firnlake/data/arrow/row-reader'
import { groupBy } from '@firnlake/model/collections'
import type { Field, Type } from '@firnlake/model/schema/types'
import type { Add } from '../protocol/actions.js'
import type { Definition, StatsColumn } from '../table/definition.js'
import { partitionReader } from './partition-values.js'
import { boundIn, countIn, memberAt, parseStats } from './read-stats.js'

/** The further columns of a checkpoint's `add`, in a table that wants statistics as structs. */
export interface TypedColumns {
  readonly types: Record<string, Type>
  valuesOf(add: Add): object
}

const LONG: Type = { kind: 'long' }

/** `stats_parsed` and `partitionValues_parsed`. */
export function typedColumns(definition: Definition): TypedColumns {
  const { indexedColumns, partitioning, partitionKeys } = definition
  const bounded = indexedColumns.filter(({ field }) => !['binary', 'boolean'].includes(field.type.kind))
  const boundsType = mirror(bounded, ({ field }) => field.type, structOf)
  const partitionOf = partitionReader(definition)
  const stats = structOf([
    ['numRecords', LONG],
    ['minValues', boundsType],
    ['maxValues', boundsType],
    ['nullCount', mirror(indexedColumns, () => LONG, structOf)],
    ['tightBounds', { kind: 'boolean' }],
  ])
  const partition = structOf(partitioning.fields.map(({ type }, index) => [partitionKeys[index]!, type]))
  return {
    types: { stats_parsed: stats!, ...(partition && { partitionValues_parsed: partition }) },
    valuesOf(add) {
      const logged = parseStats(add)
      const bounds = (statistic: unknown): unknown =>
        mirror(
          bounded,
          (column) =>
            toRowValue(column.field.type, boundIn(column.field.type, memberAt(statistic, column)) ?? null),
          recordOf,
        )
      const values = partitionOf(add.partitionValues).map((value, index): [string, unknown] => [
        partitionKeys[index]!,
        toRowValue(partitioning.fields[index]!.type, value),
      ])
      return (
        recordOf([
          ['partitionValues_parsed', recordOf(values)],
          [
            'stats_parsed',
            recordOf([
              ['numRecords', countIn(logged.numRecords)],
              ['minValues', bounds(logged.minValues)],
              ['maxValues', bounds(logged.maxValues)],
              [
                'nullCount',
                mirror(
                  indexedColumns,
                  (column): unknown => countIn(memberAt(logged.nullCount, column)),
                  recordOf,
                ),
              ],
              ['tightBounds', typeof logged.tightBounds === 'boolean' ? logged.tightBounds : undefined],
            ]),
          ],
        ]) ?? {}
      )
    },
  }
}

type Members<Value> = readonly (readonly [name: string, value: Value | undefined])[]

/** A tree in the shape of the columns' paths. */
function mirror<Node>(
  columns: readonly StatsColumn[],
  leaf: (column: StatsColumn) => Node,
  branch: (members: Members<Node>) => Node | undefined,
  depth = 0,
): Node | undefined {
  return branch(
    Array.from(
      groupBy(columns, ({ physicalPath }) => physicalPath[depth]!),
      ([name, group]) => [
        name,
        group[0]!.physicalPath.length > depth + 1 ? mirror(group, leaf, branch, depth + 1) : leaf(group[0]!),
      ],
    ),
  )
}

/** Parquet has no struct without fields, so that is left out. */
function structOf(members: Members<Type>): Type | undefined {
  const fields = members.flatMap(([name, type]): Field[] =>
    type ? [{ id: 0, name, required: false, type }] : [],
  )
  return fields.length > 0 ? { kind: 'struct', fields } : undefined
}

function recordOf(members: Members<unknown>): object | undefined {
  const present = members.filter(([, value]) => value !== undefined)
  return present.length > 0 ? Object.fromEntries(present) : undefined
}
