import { appendFileSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, isAbsolute, join } from 'node:path'
import { bestEffort, messageOf } from '@firnlake/model/errors'
import { remark } from '../output/terminal.js'

/** How many entries are remembered. The file is cut back to this once it holds twice as many. */
export const HISTORY_SIZE = 1000
/** Statements can hold private data. */
const PRIVATE = { mode: 0o600 } as const
/** An erasure names the very values that are to be left nowhere, and does so even if it is mistyped and fails. */
const ERASES = /\berase\b/i

/** Where the history is kept. Empty if it is not to be. */
export function historyPath({ FIRNLAKE_HISTORY, XDG_STATE_HOME, LOCALAPPDATA } = process.env): string {
  const state = [XDG_STATE_HOME, LOCALAPPDATA].find((folder) => folder && isAbsolute(folder))
  return FIRNLAKE_HISTORY ?? join(state ?? join(homedir(), '.local', 'state'), 'firnlake', 'history')
}

/** What has been typed, as a JSON string a line. Entries are appended, so several shells can share the file. */
export class HistoryFile {
  /** Newest first. */
  readonly entries: string[] = []
  #path: string

  constructor(path: string) {
    this.#path = path
    this.#attempt(() => {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
      appendFileSync(path, '', PRIVATE)
      const lines = readFileSync(path, 'utf8').split('\n').filter(Boolean)
      const kept = lines.slice(-HISTORY_SIZE).flatMap(parseEntry)
      this.entries.push(...kept.toReversed())
      if (lines.length <= 2 * HISTORY_SIZE) return
      writeFileSync(`${path}.${process.pid}`, kept.map(toLine).join(''), PRIVATE)
      renameSync(`${path}.${process.pid}`, path)
    })
  }

  add(entry: string): void {
    if (entry === this.entries[0]) return
    this.entries.unshift(entry)
    this.entries.splice(HISTORY_SIZE)
    if (!ERASES.test(entry)) this.#attempt(() => appendFileSync(this.#path, toLine(entry), PRIVATE))
  }

  /** A shell is still of use without its file, so a failure is mentioned once. */
  #attempt(work: () => void): void {
    try {
      if (this.#path !== '') work()
    } catch (error) {
      remark(`The history will not be saved: ${messageOf(error)}.`)
      this.#path = ''
    }
  }
}

function toLine(entry: string): string {
  return `${JSON.stringify(entry)}\n`
}

function parseEntry(line: string): string[] {
  // A crash may have cut a line short.
  const entry: unknown = bestEffort(() => JSON.parse(line))
  return typeof entry === 'string' ? [entry] : []
}
