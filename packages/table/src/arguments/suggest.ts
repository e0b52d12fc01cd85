import { distance } from 'fastest-levenshtein'

/** A sentence that offers the nearest of some names, or nothing if none is near. */
export function didYouMean(given: string, names: Iterable<string>): string {
  const limit = Math.min(3, Math.ceil(given.length / 3))
  const [nearest] = Array.from(names, (name) => ({
    name,
    edits: distance(given.toLowerCase(), name.toLowerCase()),
  }))
    .filter(({ name, edits }) => edits <= limit || name.toLowerCase().endsWith(`.${given.toLowerCase()}`))
    .sort((a, b) => a.edits - b.edits)
  return nearest ? ` Did you mean ${nearest.name}?` : ''
}
