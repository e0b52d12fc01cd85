import { countOnly } from '../files/read-stats.js'
import type { Fate, Successor } from '../log/erasure-plan.js'
import type { ListedFile, Survey } from './survey.js'

/**
 * What a search has found in a file: matching `rows` beside others, or nothing else (`all`). Of a file that has been
 * vacuumed there is only what the log says, and its `bounds` may be a matching row's values.
 */
export type Finding = 'rows' | 'all' | 'bounds'

/** Chooses the files whose actions change, and says how. */
export class Fates {
  readonly findings: ReadonlyMap<ListedFile, Finding>
  readonly #vanished: Set<string>

  /**
   * `isThere` says whether a file is in the table's folder. `vanished` gains the partitions that have nothing left. Their
   * values are those of erased rows, so they leave the tombstones of earlier files too.
   */
  constructor(
    { files }: Survey,
    found: ReadonlyMap<ListedFile, Finding>,
    isThere: (file: ListedFile) => boolean,
    vanished: Set<string>,
  ) {
    const findings = new Map(found)
    const stays = (file: ListedFile): boolean =>
      found.get(file) !== 'all' && (file.addedAt !== undefined || isThere(file))
    for (const [file, finding] of found) if (finding === 'all') vanished.add(partitionOf(file))
    for (const file of vanished.size > 0 ? files.values() : [])
      if (stays(file)) vanished.delete(partitionOf(file))
    vanished.delete('')
    for (const file of vanished.size > 0 ? files.values() : [])
      if (vanished.has(partitionOf(file))) findings.set(file, 'all')
    this.findings = findings
    this.#vanished = vanished
  }

  /** Whether a file's partition has nothing left, so that its folder's name gives an erased row away. */
  isTelling(file: ListedFile): boolean {
    return this.#vanished.has(partitionOf(file))
  }

  /** By `logicalFileKey`. `rewrite` writes a file without its matching rows, and gives a successor for each variant. */
  async decide(
    rewrite: (file: ListedFile) => Promise<ReadonlyMap<string, Successor>>,
  ): Promise<Record<string, Fate>> {
    const fates: [string, Fate][] = []
    for (const [file, finding] of this.findings) {
      const successors = finding === 'rows' ? await rewrite(file) : undefined
      const isTelling = this.isTelling(file)
      for (const [key, add] of file.variants) {
        const { path, deletionVector } = add
        const unbounded = finding === 'bounds' ? { path, deletionVector, stats: countOnly(add) } : null
        fates.push([key, { successor: successors?.get(key) ?? unbounded, isTelling }])
      }
    }
    return Object.fromEntries(fates)
  }
}

function partitionOf({ variants }: ListedFile): string {
  const [add] = variants.values()
  return Object.entries(add!.partitionValues).sort().join('\n')
}
