import type { Catalog } from '@firnlake/catalog/api/catalog'
import { getOrCreate } from '@firnlake/model/collections'

interface Closable {
  close(): Promise<void>
}

const writers = new WeakMap<Catalog, Set<Closable>>()

/** The writers that closing a catalog closes first. Each leaves the set once it has closed. */
export function openWriters(catalog: Catalog): Set<Closable> {
  return getOrCreate(writers, catalog, () => new Set())
}
