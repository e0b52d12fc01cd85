/** The names, made distinct whatever their letter case: a second `id` becomes `id_1`. */
export function distinctNames(names: readonly string[]): string[] {
  const [given, taken] = [new Set(names.map((name) => name.toLowerCase())), new Set<string>()]
  return names.map((name) => {
    const isUsed = (other: string): boolean =>
      taken.has(other.toLowerCase()) || (other !== name && given.has(other.toLowerCase()))
    let free = name
    for (let count = 1; isUsed(free); count++) free = `${name}_${count}`
    taken.add(free.toLowerCase())
    return free
  })
}
