import { alignLines } from './table-layout.js'
import { sizeOf } from './terminal.js'

const SMALLEST_BOUND = 4 * 1024
const GROWTH = 4
const BAR_WIDTH = 32

/** The number of files of at least `from` bytes and less than `below`. */
interface SizeBucket {
  readonly from: number
  readonly below: number
  readonly files: number
}

/** Counts sizes in buckets that grow fourfold, from the smallest file's bucket to the largest file's. */
export function sizeBuckets(sizes: readonly number[]): SizeBucket[] {
  const buckets: SizeBucket[] = []
  for (
    let [rest, from, below] = [sizes, 0, SMALLEST_BOUND];
    rest.length > 0;
    [from, below] = [below, below * GROWTH]
  ) {
    const larger = rest.filter((size) => size >= below)
    if (larger.length < sizes.length) buckets.push({ from, below, files: rest.length - larger.length })
    rest = larger
  }
  return buckets
}

/** A line with a bar for each bucket. Any file at all shows as a bar. */
export function drawHistogram(buckets: readonly SizeBucket[]): string[] {
  const most = Math.max(...buckets.map(({ files }) => files))
  const bound = (bytes: number): string => sizeOf(bytes).replace('.0', '')
  const lines = buckets.map(({ from, below, files }) => [
    `${bound(from)} to ${bound(below)}`,
    files.toLocaleString('en-US'),
    '█'.repeat(Math.ceil((BAR_WIDTH * files) / most)),
  ])
  return alignLines(lines, [true, true, false])
}
