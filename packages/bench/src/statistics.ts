function ascending(values: readonly number[]): number[] {
  return values.toSorted((a, b) => a - b)
}

export function median(values: readonly number[]): number {
  const sorted = ascending(values)
  const middle = (sorted.length - 1) / 2
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2
}

/** By nearest rank, so always a value that was measured. */
export function percentile(values: readonly number[], percent: number): number {
  return ascending(values)[Math.ceil((values.length * percent) / 100) - 1]!
}
