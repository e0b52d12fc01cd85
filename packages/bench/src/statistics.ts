function ascending(values: ArrayLike<number>): Float64Array {
  return Float64Array.from(values).sort()
}

/** Unlike the median, it counts the rare slow value. */
export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length
}

export function median(values: readonly number[]): number {
  const sorted = ascending(values)
  const middle = (sorted.length - 1) / 2
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2
}

/** By nearest rank, so always a value that was measured. */
export function percentile(values: ArrayLike<number>, percent: number): number {
  return ascending(values)[Math.ceil((values.length * percent) / 100) - 1]!
}
