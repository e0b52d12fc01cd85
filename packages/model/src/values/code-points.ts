// SQL and Iceberg count text in code points. `[...text]` would too, but takes gigabytes for 150 MB of text.

/** How many code points the text has. */
export function countCodePoints(text: string): number {
  let count = 0
  for (let at = 0; at < text.length; count++) at += text.codePointAt(at)! > 0xffff ? 2 : 1
  return count
}

/** The index that lies `count` code points after `start`, or the text's end. */
export function skipCodePoints(text: string, start: number, count: number): number {
  let at = start
  for (let skipped = 0; skipped < count && at < text.length; skipped++)
    at += text.codePointAt(at)! > 0xffff ? 2 : 1
  return at
}
