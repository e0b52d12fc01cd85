import type { Catalog, IcebergField, IcebergType, ScanOptions, Table } from '@firnlake/firnlake'

/** Every namespace below `parent`, or in the catalog, each followed by those inside it. */
export async function allNamespaces(catalog: Catalog, parent?: string): Promise<string[]> {
  const all: string[] = []
  for (const name of await catalog.listNamespaces(parent))
    all.push(name, ...(await allNamespaces(catalog, name)))
  return all
}

/** The names of the columns that a scan gives, which a header needs even if there are no rows. No row is read. */
export async function columnsOfScan(table: Table, options: ScanOptions): Promise<string[]> {
  return (await table.scan({ ...options, where: 'false' }).toArrow()).schema.names as string[]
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
