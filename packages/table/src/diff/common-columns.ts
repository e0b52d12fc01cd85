import { isWidening } from '@firnlake/delta/table/type-widening'
import { withIdsAfter } from '@firnlake/model/schema/columns'
import type { KeyedSchema } from '@firnlake/model/schema/mirrored-columns'
import {
  canPromote,
  childrenOf,
  type Field,
  type Type,
  typeName,
  withChildren,
} from '@firnlake/model/schema/types'

/** Above the ids of any table's columns, and below those of metadata columns. */
const SPARE_IDS = 2 ** 30

/** A column of a diff's rows. */
export interface DiffColumn {
  readonly name: string
  readonly type: string
  /** What became of it between the two versions. An `altered` one has another name or type. */
  readonly change: 'added' | 'dropped' | 'altered' | null
  /** What an altered column was. */
  readonly before?: { readonly name: string; readonly type: string }
}

/** The columns in which the rows of two versions can be read side by side. */
export interface CommonColumns extends KeyedSchema {
  /** Those of the later version. Old files keep a dropped column and rewritten ones lose it, so it cannot be compared. */
  readonly compared: readonly Field[]
}

/** The later version's columns, wide enough for the values of both, and then those that only the earlier has. */
export function commonColumns(earlier: KeyedSchema, later: KeyedSchema): CommonColumns {
  const widen = (fields: readonly Field[], twins: readonly (Field | undefined)[]): Field[] =>
    fields.map((field, index) => {
      const [{ type }, twin] = [field, twins[index]]
      if (!twin) return { ...field, required: false }
      const [ours, theirs] = [childrenOf(type), childrenOf(twin.type)]
      const inner = widen(ours, type.kind === 'struct' ? twinsOf(later, ours, earlier, theirs) : theirs)
      const wider = ours.length > 0 || canHold(type, twin.type) ? withChildren(type, inner) : twin.type
      return { ...field, type: wider, required: field.required && twin.required }
    })
  const twins = twinsOf(later, later.schema.fields, earlier, earlier.schema.fields)
  const compared = widen(later.schema.fields, twins)
  const [kept, names] = [new Set(twins), new Set(compared.map(({ name }) => name))]
  const dropped = earlier.schema.fields.filter((field) => !kept.has(field))

  const keys = new Map<number, string>()
  const shown = withIdsAfter(SPARE_IDS, dropped).map((field) => {
    let { name } = field
    while (names.has(name)) name += ' (dropped)'
    names.add(name)
    return { ...field, name, required: false, initialDefault: undefined }
  })
  const recordKeys = (copy: Field, index: number, originals: readonly Field[], isPart: boolean): void => {
    if (!isPart) keys.set(copy.id, earlier.columnKey(originals[index]!))
    for (const [at, inner] of childrenOf(copy.type).entries())
      recordKeys(inner, at, childrenOf(originals[index]!.type), copy.type.kind !== 'struct')
  }
  for (const [index, copy] of shown.entries()) recordKeys(copy, index, dropped, false)
  return {
    compared,
    schema: { fields: [...compared, ...shown] },
    columnKey: (field) => keys.get(field.id) ?? later.columnKey(field),
  }
}

/** For each of some sibling fields of one schema, the same column among the siblings of another, if its values suit. */
export function twinsOf(
  ours: KeyedSchema,
  fields: readonly Field[],
  theirs: KeyedSchema,
  others: readonly Field[],
): (Field | undefined)[] {
  const byKey = new Map(others.map((other) => [theirs.columnKey(other), other]))
  return fields.map((field) => {
    const twin = byKey.get(ours.columnKey(field))
    // A replacement may give a column's key to one of quite another type.
    return twin && areAlike(field.type, twin.type) ? twin : undefined
  })
}

/** How each of the top-level `fields` differs between two versions. */
export function describeColumns(
  columns: KeyedSchema,
  fields: readonly Field[],
  from: KeyedSchema,
  to: KeyedSchema,
): DiffColumn[] {
  const [olds, news] = [from, to].map((side) => twinsOf(columns, fields, side, side.schema.fields))
  return fields.map((field, index) => {
    const [was, is] = [olds![index], news![index]].map((twin) => twin && spelling(twin))
    if (!was || !is) return { ...spelling(field), change: was ? 'dropped' : 'added' }
    const isSame = was.name === is.name && was.type === is.type
    return isSame
      ? { ...spelling(field), change: null }
      : { ...is, name: field.name, change: 'altered', before: was }
  })
}

function spelling({ name, type }: Field): Pick<DiffColumn, 'name' | 'type'> {
  return { name, type: typeName(type) }
}

function areAlike(one: Type, other: Type): boolean {
  if (one.kind !== other.kind || childrenOf(one).length === 0)
    return canHold(one, other) || canHold(other, one)
  return (
    one.kind === 'struct' ||
    childrenOf(one).every((part, index) => areAlike(part.type, childrenOf(other)[index]!.type))
  )
}

/** Whether either format lets a column go from one type to the other. */
function canHold(wide: Type, narrow: Type): boolean {
  const [toType, fromType] = [wide, narrow].map((type) => (type.kind === 'int' ? 'integer' : typeName(type)))
  return canPromote(narrow, wide, 3) || isWidening({ fromType: fromType!, toType: toType! })
}
