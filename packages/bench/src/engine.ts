/** Those whose tables are Iceberg or Delta Lake, ours first. Plain `firnlake` is on Iceberg. */
export const FORMAT_ENGINES = ['firnlake', 'firnlake-delta', 'delta-rs', 'pyiceberg', 'iceberg-java'] as const

/** Every engine. */
export const ENGINE_NAMES = [...FORMAT_ENGINES, 'ducklake'] as const
export type EngineName = (typeof ENGINE_NAMES)[number]

export const OURS: readonly EngineName[] = ['firnlake', 'firnlake-delta']

/** Those that read and write rows. Iceberg Java leaves that to a query engine, and only registers files. */
export const ROW_ENGINES: readonly EngineName[] = [...OURS, 'delta-rs', 'pyiceberg']

/** As the reports name them. */
export const TITLES: Readonly<Record<EngineName, string>> = {
  firnlake: 'firnlake',
  'firnlake-delta': 'firnlake on Delta',
  'delta-rs': 'delta-rs',
  pyiceberg: 'PyIceberg',
  'iceberg-java': 'Iceberg Java',
  ducklake: 'DuckLake',
}

/** Whether a series of commits takes the engine many times as long as it takes the others. */
export function commitsSlowly(engine: EngineName): boolean {
  return engine === 'pyiceberg' || engine === 'iceberg-java'
}
