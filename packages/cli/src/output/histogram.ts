import type { TableHealth } from '@firnlake/firnlake'
import { alignLines } from './table-layout.js'
import { sizeOf } from './terminal.js'

const BAR_WIDTH = 32

/** A heading and its lines, indented, or nothing if there are no lines. */
export function section(heading: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? ['', heading, ...lines.map((line) => `  ${line}`)] : []
}

/** A bar for a share from 0 to 1. Any share at all shows. */
export function drawBar(share: number): string {
  return '█'.repeat(Math.ceil(BAR_WIDTH * share))
}

/** A line with a bar for each bucket. */
export function drawHistogram(buckets: TableHealth['files']['sizes']): string[] {
  const most = Math.max(...buckets.map(({ files }) => files))
  const bound = (bytes: number): string => sizeOf(bytes).replace('.0', '')
  const lines = buckets.map(({ from, below, files }) => [
    `${bound(from)} to ${bound(below)}`,
    files.toLocaleString('en-US'),
    drawBar(files / most),
  ])
  return alignLines(lines, [true, true, false])
}
