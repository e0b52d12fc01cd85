import { crc32 } from 'node:zlib'
import { isJsonObject } from '@firnlake/model/json'
import type { Actions } from '../protocol/actions.js'

// A commit that is cut at a line's end, or has a bit flipped, can still be valid JSON. So the last member of our
// `commitInfo` is a checksum of the whole file, followed by a space that no JSON writer keeps. A program that rewrites
// the commit, say with other paths, drops the space, and the checksum is then ignored instead of failing.
const RECORDED_CHECKSUM = /,"firnlakeCrc32":"([0-9a-f]{8})" \}\}$/
const END_OF_INFO = '}}'

/** By operation, the metrics in which our commits count their new and their removed data files. */
const COUNTS = new Map<unknown, readonly [added: string, removed: string]>([
  ['WRITE', ['numFiles', 'numRemovedFiles']],
  ['DELETE', ['numAddedFiles', 'numRemovedFiles']],
  ['UPDATE', ['numAddedFiles', 'numRemovedFiles']],
  ['OPTIMIZE', ['numAddedFiles', 'numRemovedFiles']],
  ['RESTORE', ['numRestoredFiles', 'numRemovedFiles']],
])

/** A commit's lines, of which the first is its `commitInfo`, with their checksum. */
export function withChecksum(lines: readonly string[]): string[] {
  return lines.with(0, `${lines[0]!.slice(0, -END_OF_INFO.length)},"firnlakeCrc32":"${checksum(lines)}" }}`)
}

/** Why one of our commits is not as it was written, if it is not. Without a checksum, its file counts decide. */
export function damageOf(lines: readonly string[], { info, adds, removes }: Actions): string | undefined {
  const first = lines[0]!.trimEnd()
  const [, recorded] = RECORDED_CHECKSUM.exec(first) ?? []
  if (recorded) {
    const isWhole = recorded === checksum(lines.with(0, first.replace(RECORDED_CHECKSUM, END_OF_INFO)))
    return isWhole ? undefined : 'it does not match its checksum, so it was cut short or changed'
  }
  const [metrics, keys] = [info?.operationMetrics, COUNTS.get(info?.operation)]
  if (info?.engineInfo !== 'firnlake' || !keys || !isJsonObject(metrics)) return undefined
  const lacksFiles = adds.length < Number(metrics[keys[0]]) || removes.length < Number(metrics[keys[1]])
  return lacksFiles
    ? 'it has fewer files than its commitInfo counts, so it was cut short or changed'
    : undefined
}

/** Line ends play no part, since git may change them. */
function checksum(lines: readonly string[]): string {
  const sum = lines.map((line) => line.trimEnd()).reduce((sum, line) => (line ? crc32(line, sum) : sum), 0)
  return sum.toString(16).padStart(8, '0')
}
