import type { ColumnFacts } from '@firnlake/delta/table/schema-reader'
import { primitiveName } from '@firnlake/delta/table/schema-writer'
import { groupBy } from '@firnlake/model/collections'
import { show } from '@firnlake/model/errors'
import { columnsById } from '@firnlake/model/schema/columns'
import { canPromote, isPrimitive, type Schema, typeName } from '@firnlake/model/schema/types'
import type { NewDeltaTable } from '../delta/delta-tables.js'
import {
  highestFieldId,
  isPart,
  isTimestampOf,
  REWRITE_FIRST,
  type RefuseConversion,
  type StoredColumn,
} from './survey.js'

/** Refuses columns that Delta Lake cannot have. Call it first, since no rewrite of the files would help those. */
export function requireDeltaSchema(schema: Schema, refuse: RefuseConversion): void {
  const names = new Set<string>()
  for (const { field, name, path } of columnsById(schema).values()) {
    const { type, initialDefault, writeDefault } = field
    if (/^(time|uuid|fixed|unknown|opaque)$|_ns$/.test(type.kind))
      refuse(
        `column ${show(name)} has the type ${typeName(type)}, which firnlake's Delta Lake tables cannot have. Drop it first, or append the rows to a new table`,
      )
    if (initialDefault !== undefined || writeDefault !== undefined)
      refuse(`column ${show(name)} has a default value. Append the rows to a new table instead`)
    const key = JSON.stringify(path.map((part) => part.name.toLowerCase()))
    if (names.has(key))
      refuse(
        `column ${show(name)} differs from another only in letter case, which Delta Lake ignores. Rename one first`,
      )
    names.add(key)
  }
}

/**
 * How a Delta table finds an Iceberg table's columns in its files. Plain names are read by every engine, so
 * column mapping is used only where columns have been renamed or dropped.
 */
export function deltaColumns(
  schema: Schema,
  stored: readonly StoredColumn[],
  refuse: RefuseConversion,
): Required<Pick<NewDeltaTable, 'properties' | 'existing'>> {
  const members = stored.filter((each) => !isPart(each))
  const distinct = <Value>(group: readonly StoredColumn[], pick: (each: StoredColumn) => Value): number =>
    new Set(group.map(pick)).size
  const byField = groupBy(stored, ({ field }) => field?.id)
  const byName = groupBy(members, ({ parent, name }) => `${parent?.id} ${name.toLowerCase()}`)
  const isPlain = members.every(({ field, name }) => field?.name === name)
  const namesSuffice =
    [...byField].every(
      ([id, group]) => id === undefined || isPart(group[0]!) || distinct(group, ({ name }) => name) === 1,
    ) && [...byName.values()].every((group) => distinct(group, ({ field }) => field?.id) === 1)
  const unnumbered = members.find(({ fieldId }) => fieldId === undefined)
  if (!namesSuffice && unnumbered)
    refuse(
      `its files spell a column in several ways, and ${unnumbered.path} has no field ids to tell them by. ${REWRITE_FIRST}`,
    )
  const mode = isPlain ? undefined : namesSuffice ? 'name' : 'id'

  const facts = new Map<number, ColumnFacts>()
  for (const [id, { field, name }] of columnsById(schema)) {
    const group = byField.get(id) ?? []
    const [first] = group
    const narrower = group.find(
      ({ type }) =>
        isPrimitive(type) && typeName(type) !== typeName(field.type) && !isTimestampOf(type, field.type),
    )
    if (narrower && !canPromote(narrower.type, field.type, 3))
      refuse(
        `column ${show(name)} is stored as ${typeName(narrower.type)} in ${narrower.path}. ${REWRITE_FIRST}`,
      )
    if (!first) continue
    facts.set(id, {
      physicalName: isPart(first) ? field.name : mode === 'id' ? `col-${id}` : first.name,
      metadata: {},
      formerType: narrower && primitiveName({ ...field, type: narrower.type }),
    })
  }
  const lastColumnId = Math.max(...columnsById(schema).keys(), highestFieldId(stored))
  return { properties: mode ? { 'delta.columnMapping.mode': mode } : {}, existing: { facts, lastColumnId } }
}
