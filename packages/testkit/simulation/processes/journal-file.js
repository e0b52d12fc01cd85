import { appendFileSync, readFileSync } from 'node:fs'

/** An actor's journal in a file, which outlives its process. */
export function fileJournal(path, swapLog, now = Date.now) {
  const write = (entry) => appendFileSync(path, `${JSON.stringify(entry)}\n`)
  return {
    begin(operation) {
      write({ ...operation, start: swapLog.moment(operation.table), startMs: now() })
      return (outcome) =>
        write({ id: operation.id, ...outcome, end: swapLog.moment(operation.table), endMs: now(), skewMs: 0 })
    },
  }
}

/** The operations of a journal, in the order in which they began. */
export function readJournal(path) {
  const operations = new Map()
  // What follows the last line break is nothing, or a line that the kill cut short.
  for (const line of readFileSync(path, 'utf8').split('\n').slice(0, -1)) {
    const entry = JSON.parse(line)
    operations.set(entry.id, { ...operations.get(entry.id), ...entry })
  }
  return [...operations.values()]
}
