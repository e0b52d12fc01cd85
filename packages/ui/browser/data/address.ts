import { navigate, usePathname, useSearch } from 'wouter/use-browser-location'

/** Values for an address. An absent one is removed, and an empty list is written as one empty value. */
export type Params = Readonly<Record<string, string | number | readonly string[] | null | undefined>>

/** What the address holds. Names go in the query, since a path would lose a table called `..`. */
export interface Address {
  readonly path: string
  get(name: string): string | undefined
  list(name: string): string[] | undefined
  number(name: string): number
  /** This address with some values changed. */
  with(changes: Params): string
  go(changes: Params, options?: { readonly replace?: boolean }): void
}

export function href(path: string, params: Params, base = ''): string {
  const search = new URLSearchParams(base)
  for (const [name, value] of Object.entries(params)) {
    search.delete(name)
    if (value === undefined || value === null || value === 0) continue
    const values = [value].flat()
    for (const each of values.length > 0 ? values : ['']) search.append(name, String(each))
  }
  return search.size > 0 ? `${path}?${search}` : path
}

export function useAddress(): Address {
  // The router's own `useSearch` decodes the query, so that `%25` in a filter would be decoded twice.
  const [path, search] = [usePathname(), useSearch()]
  const params = new URLSearchParams(search)
  return {
    path,
    get: (name) => params.get(name) || undefined,
    list: (name) => (params.has(name) ? params.getAll(name).filter(Boolean) : undefined),
    number: (name) => Math.max(0, Number.parseInt(params.get(name) ?? '', 10) || 0),
    with: (changes) => href(path, changes, search),
    go: (changes, options) => navigate(href(path, changes, search), options),
  }
}
