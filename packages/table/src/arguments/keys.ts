import { checkTextList } from '@firnlake/model/arguments/checks'
import { invalidArgument, show } from '@firnlake/model/errors'
import { type Column, columnsById, requireColumn } from '@firnlake/model/schema/columns'
import { isPrimitive, type Schema } from '@firnlake/model/schema/types'

/** The columns that `on` names, or else the identifier fields. */
export function keysOf(
  schema: Pick<Schema, 'fields' | 'identifierFieldIds'>,
  on: readonly string[] | undefined,
): Column[] {
  checkTextList('on', on, "['id']")
  const keys =
    on?.map((name) => requireColumn(schema, name)) ??
    (schema.identifierFieldIds ?? []).map((id) => columnsById(schema).get(id)!)
  const unfit = keys.find(({ field, repeated }) => repeated || !isPrimitive(field.type))
  if (unfit)
    throw invalidArgument(
      `The column ${show(unfit.name)} cannot be a key, since it has no single value. Choose others.`,
    )
  return keys
}
