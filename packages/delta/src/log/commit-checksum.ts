import { crc32 } from 'node:zlib'
import { isJsonObject } from '@firnlake/model/json'
import type { Actions } from '../protocol/actions.js'

// A commit that is cut at a line's end, or has a bit flipped, can still be valid JSON. So the last member of our
// `commitInfo` is a checksum of the whole file. The space after it is one that no JSON writer keeps: a program that
// parses the commit and writes it anew, say with other paths, voids the checksum and does not leave a wrong one.
const SEAL = /,"firnlakeCrc32":"([0-9a-f]{8})" \}\}$/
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
export function sealed(lines: readonly string[]): string[] {
  return lines.with(0, `${lines[0]!.slice(0, -END_OF_INFO.length)},"firnlakeCrc32":"${checksum(lines)}" }}`)
}

/** What shows that one of our commits is not as it was written, if anything does. */
export function damageOf(lines: readonly string[], { info, adds, removes }: Actions): string | undefined {
  const first = lines[0]!.trimEnd()
  const [, recorded] = SEAL.exec(first) ?? []
  if (recorded) {
    const isWhole = recorded === checksum(lines.with(0, first.replace(SEAL, END_OF_INFO)))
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
