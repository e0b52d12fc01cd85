type Row = readonly string[]

/** Empty if there are no rows. */
export function markdownTable(header: Row, rows: readonly Row[]): string {
  if (rows.length === 0) return ''
  const widths = header.map((_, column) => Math.max(...[header, ...rows].map((row) => row[column]!.length)))
  return [header, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column]!)).join(' | ')} |`)
    .join('\n')
}

/** Replaces what stands between `<!-- name -->` and `<!-- /name -->`. */
export function replaceSection(page: string, name: string, text: string): string {
  const opening = `<!-- ${name} -->`
  const [start, end] = [page.indexOf(opening), page.indexOf(`<!-- /${name} -->`)]
  if (start < 0 || end < start) throw new Error(`The page has no markers for its section "${name}".`)
  return `${page.slice(0, start)}${opening}\n\n${text}\n\n${page.slice(end)}`
}
