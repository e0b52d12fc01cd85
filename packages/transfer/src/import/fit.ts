import { invalidArgument, show } from '@firnlake/model/errors'
import { listNames, withIdsAfter } from '@firnlake/model/schema/columns'
import { childrenOf, type Field, withChildren } from '@firnlake/model/schema/types'
import { toField } from '@firnlake/table/arguments/schema-input'
import { extraColumn, findField, nameKey } from './columns.js'
import { type InferOptions, inferType, membersOf } from './infer.js'
import type { ImportOptions } from './options.js'
import { errorAt } from './records.js'
import type { Source } from './source.js'

type FitOptions = InferOptions & Pick<ImportOptions, 'types' | 'extraColumns' | 'mode'>

/** The columns whose types the user has given. */
export function typedFields({ types = {} }: Pick<ImportOptions, 'types'>): Field[] {
  return Object.entries(types).map(([name, type]) => toField([name], type))
}

/** The columns that a table must gain to hold the files. A new table has no `existing` fields, and gains them all. */
export function newFields(
  sources: readonly Source[],
  existing: readonly Field[],
  options: FitOptions,
): Field[] {
  const typed = typedFields(options)
  const added: Field[] = []
  const add = (name: string, fieldFor: () => Field): void => {
    if (findField(existing, name)) return
    const given = findField(typed, name)
    added.push(given ? { ...given, name } : fieldFor())
  }
  if (existing.length === 0 || options.extraColumns === 'add') {
    const shapes = sources.map(({ shape }) => shape)
    const typeOf = (field: Field): Field['type'] => {
      if (!isUntyped(field)) return field.type
      const alike = shapes.map((shape) =>
        'fields' in shape ? findField(shape.fields, field.name) : undefined,
      )
      const known = alike.find((other) => other && !isUntyped(other))
      if (known || options.properties?.['format-version'] === '3') return (known ?? field).type
      options.note(`Column ${show(field.name)} is text where it has no values to tell a type by (--types).`)
      return asText(field).type
    }
    for (const shape of shapes) {
      const earlier = [...added]
      for (const field of 'fields' in shape ? shape.fields : []) {
        const isInAll = existing.length === 0 && sources.every(({ columns }) => columns.includes(field.name))
        if (!findField(earlier, field.name))
          add(field.name, () => ({ ...field, type: typeOf(field), required: field.required && isInAll }))
      }
    }
    const declared = [...added]
    for (const [name, evidence] of membersOf(shapes.filter((shape) => 'survey' in shape)))
      if (!findField(declared, name)) add(name, () => toField([name], inferType(evidence, options)))
  }

  const unused = typed.find(({ name }) => !added.some((field) => nameKey(field.name) === nameKey(name)))
  if (unused) {
    const choices = added.length > 0 ? `The new columns are ${listNames(added)}` : 'Leave it out'
    throw invalidArgument(`--types names ${show(unused.name)}, which is not a new column. ${choices}.`)
  }
  return withIdsAfter(0, added)
}

/** Whether a column, or a part of it, has Arrow's type for nothing but nulls. */
function isUntyped({ type }: Field): boolean {
  return type.kind === 'unknown' || childrenOf(type).some(isUntyped)
}

function asText(field: Field): Field {
  const { type } = field
  return {
    ...field,
    type: type.kind === 'unknown' ? { kind: 'string' } : withChildren(type, childrenOf(type).map(asText)),
  }
}

/** Refuses a file whose columns the table lacks, and notes those that either side leaves out. */
export function checkColumns(
  { name: file, columns }: Source,
  fields: readonly Field[],
  options: FitOptions,
): void {
  const matched = new Set(columns.map((name) => findField(fields, name)))
  const extra = columns.filter((name) => !findField(fields, name))
  const missing = fields.filter((field) => !matched.has(field))
  if (columns.length === 0) {
    if (fields.length > 0 && options.mode !== 'overwrite') return
    throw errorAt('CORRUPT_DATA_FILE', { file }, 'the file has no rows or columns. Check how it was written')
  }
  if (extra.length === columns.length) {
    const problem = `none of its columns, such as ${show(extra[0])}, is among the table's: ${listNames(fields)}`
    throw errorAt(
      'UNKNOWN_COLUMN',
      { file },
      `${problem}. Check the file, or pass --header-row or --delimiter`,
    )
  }
  if (extra.length > 0 && options.extraColumns !== 'ignore')
    throw extraColumn({ file, column: extra[0]! }, fields)
  if (extra.length > 0)
    options.note(`${file}: left out ${extra.map(show).join(', ')}, which the table lacks.`)
  if (missing.length > 0 && options.mode !== 'upsert')
    options.note(`${file} lacks ${listNames(missing)}, so its rows have null or the default there.`)
}
