import { inputBatches } from '@firnlake/data/write/input'
import { sharingThread } from '@firnlake/model/concurrency'
import { withIdsAfter } from '@firnlake/model/schema/columns'
import { distinctNames } from '@firnlake/model/schema/distinct-names'
import type { Field } from '@firnlake/model/schema/types'
import { type ColumnType, toField } from '@firnlake/table/arguments/schema-input'
import type { Rows } from '@firnlake/table/scan/sql-result'

/** Few enough that their objects take little memory, and a millisecond or two to make. */
const ITEMS_PER_STEP = 256

/** A column's type, how to get its value from an item, and for a struct its members. */
export type Column<Item> = readonly [type: ColumnType, read: (item: Item) => unknown, members?: Columns<Item>]

/** Columns by name. */
export interface Columns<Item> {
  readonly [name: string]: Column<Item>
}

/** Rows that are worked out as they are read, and only in the columns that are asked for. */
export interface Listing {
  readonly fields: readonly Field[]
  /** The rows, with the fields at these positions. A struct in `members` has values only at the positions given for it. */
  rows(positions: readonly number[], members?: ReadonlyMap<number, readonly number[]>): Rows
}

/** A row for each item. `items` gives them in chunks, and is called for each read. */
export function listing<Item>(
  columns: Columns<Item>,
  items: () => AsyncIterable<readonly Item[]> | Iterable<readonly Item[]>,
): Listing {
  const fields = withIdsAfter(
    0,
    Object.entries(columns).map(([name, [type]]) => toField([name], type)),
  )
  return {
    fields,
    rows(positions, members) {
      const wanted = positions.map((position) => fields[position]!)
      const [, toRow] = structOf(
        Object.fromEntries(
          wanted.map(({ name }, at) => [name, narrowed(columns[name]!, members?.get(positions[at]!))]),
        ),
      )
      async function* rows(): AsyncGenerator<unknown[]> {
        for await (const chunk of items())
          for (let start = 0; start < chunk.length; start += ITEMS_PER_STEP)
            yield await sharingThread(() => chunk.slice(start, start + ITEMS_PER_STEP).map(toRow))
      }
      return { fields: wanted, batches: inputBatches(rows(), wanted, 'the result') }
    },
  }
}

/** Columns as the members of one struct. */
export function structOf<Item>(columns: Columns<Item>): Column<Item> {
  const members = Object.entries(columns)
  return [
    { struct: Object.fromEntries(members.map(([name, [type]]) => [name, type])) },
    (item) => Object.fromEntries(members.map(([name, [, read]]) => [name, read(item)])),
    columns,
  ]
}

function narrowed<Item>(column: Column<Item>, positions: readonly number[] | undefined): Column<Item> {
  const [, , members] = column
  if (!members || !positions) return column
  return structOf(
    Object.fromEntries(Object.entries(members).filter((_, position) => positions.includes(position))),
  )
}

/** A struct column of this name, or no column if it would have no members. */
export function structIfAny<Item>(
  name: string,
  members: readonly (readonly [string, Column<Item>])[],
): Columns<Item> {
  const names = distinctNames(members.map(([member]) => member))
  const columns = Object.fromEntries(members.map(([, column], index) => [names[index]!, column]))
  return members.length > 0 ? { [name]: structOf(columns) } : {}
}
