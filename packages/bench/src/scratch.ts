import { execFileSync } from 'node:child_process'
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { ROWS_PER_APPEND, writeEvents } from './events.js'

/** The one temporary folder that holds every engine's tables and inputs. */
export class Scratch {
  readonly root: string
  readonly #inputs = new Map<string, string>()

  constructor(parent: string) {
    this.root = mkdtempSync(resolve(parent, 'firnlake-bench-'))
  }

  /** A new, empty folder. */
  folder(): string {
    return mkdtempSync(join(this.root, 'table-'))
  }

  /** An Arrow file with that many batches of `events`. */
  events(batches: number, rowsEach = ROWS_PER_APPEND): string {
    const name = `events-${batches}x${rowsEach}.arrow`
    const file = this.#inputs.get(name) ?? join(this.root, name)
    if (!this.#inputs.has(name)) writeEvents(file, batches, rowsEach)
    this.#inputs.set(name, file)
    return file
  }

  remove(folder: string = this.root): void {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 })
  }
}

/** The sizes of the files in a folder, at any depth, whose names match. */
export function fileMibs(folder: string, pattern = /./): number[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true }).flatMap((entry) => {
    if (!entry.isFile() || !pattern.test(entry.name)) return []
    return (statSync(join(entry.parentPath, entry.name), { throwIfNoEntry: false })?.size ?? 0) / 2 ** 20
  })
}

/** Their sum. */
export function folderMib(folder: string, pattern?: RegExp): number {
  return fileMibs(folder, pattern).reduce((sum, mib) => sum + mib, 0)
}

/** Writes back what earlier work left unflushed, which would otherwise slow the next engine's flushes. */
export function settleDisk(): void {
  execFileSync('sync')
}
