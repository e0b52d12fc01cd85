const WIDTH = 80

export const fenced = (language, lines) => [`\`\`\`${language}`, ...lines, '```'].join('\n')

/** Iceberg stores a month as the number of months since January 1970. */
export const month = (since1970) => new Date(Date.UTC(1970, since1970)).toISOString().slice(0, 7)

export function kindOf(path) {
  if (path.endsWith('.parquet')) return path.endsWith('-deletes.parquet') ? 'delete file' : 'data file'
  if (path.endsWith('.avro')) return path.includes('/snap-') ? 'manifest list' : 'manifest'
  return 'metadata file'
}

/** A Markdown table of objects that have the same keys. */
export function table(warehouse, objects) {
  const header = Object.keys(objects[0])
  const rows = objects.map((object) => Object.values(object).map((value) => warehouse.shorten(value)))
  const widths = header.map((_, column) => Math.max(...[header, ...rows].map((row) => row[column].length)))
  return [header, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n')
}

/** JSON with only some keys, in which an object or array takes one line if it fits. */
export function layOut(value, keys, shorten, indent = '') {
  if (value === null || typeof value !== 'object')
    return shorten(typeof value === 'string' ? JSON.stringify(value) : value)
  const inner = (item) => layOut(item, keys, shorten, `${indent}  `)
  const members = Object.entries(value).filter(([key]) => keys.includes(key))
  const [open, items, close] = Array.isArray(value)
    ? ['[', value.map(inner), ']']
    : ['{', members.map(([key, item]) => `"${key}": ${inner(item)}`), '}']
  const line = `${open}${items.join(', ')}${close}`
  if (indent.length + line.length <= WIDTH) return line
  return `${open}\n${items.map((item) => `${indent}  ${item}`).join(',\n')}\n${indent}${close}`
}
