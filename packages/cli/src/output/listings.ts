import type { IcebergField, IcebergType } from '@firnlake/table/arguments/schema-input'
import type { Catalog } from '@firnlake/table/catalog'

/** Every namespace below `parent`, or in the catalog, each followed by those inside it. */
export async function allNamespaces(catalog: Catalog, parent?: string): Promise<string[]> {
  const all: string[] = []
  for (const name of await catalog.listNamespaces(parent))
    all.push(name, ...(await allNamespaces(catalog, name)))
  return all
}

/** Columns, each struct followed by its fields under their dotted names. */
export function flatColumns(fields: readonly IcebergField[], prefix = ''): IcebergField[] {
  return fields.flatMap((field) => {
    const [name, { type }] = [prefix + field.name, field]
    const inner = typeof type === 'object' && type.type === 'struct' ? type.fields : []
    return [{ ...field, name }, ...flatColumns(inner, `${name}.`)]
  })
}

/** A type on one line, such as `map<string, list<int>>`. */
export function jsonTypeName(type: IcebergType): string {
  if (typeof type === 'string') return type
  if (type.type === 'list') return `list<${jsonTypeName(type.element)}>`
  if (type.type === 'map') return `map<${jsonTypeName(type.key)}, ${jsonTypeName(type.value)}>`
  return `struct<${type.fields.map((field) => `${field.name}: ${jsonTypeName(field.type)}`).join(', ')}>`
}
