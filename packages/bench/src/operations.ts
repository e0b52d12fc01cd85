/** A snapshot or a Delta version. The id is text, because JSON numbers do not hold 64 bits. */
export interface Version {
  readonly id: string
  readonly timestampMs: number
}

/** What a full read of a table adds up to. */
export interface Totals {
  readonly rows: number
  readonly distinctIds: number
  readonly idSum: number
  readonly userIdSum: number
  readonly centsSum: number
}

/** A row of the aggregate over `events`. */
export type CountryTotals = readonly [country: string, rows: number, userIdSum: number, centsSum: number]

/** How a series of writes went. */
export interface Written {
  /** The commits that held the writes, which leaves out those of upkeep. */
  readonly commits: number
  readonly upkeepFailures: number
}

/** How a series of appends went. */
export interface Appended {
  /** For each append, from its first try until it had landed. */
  readonly latenciesMs: readonly number[]
  /** Commits that the engine gave up on, and the worker had to try again. */
  readonly errors: number
}

/** How long one call took. */
export interface Timed {
  readonly ms: number
  /** Ours only: the longest that the event loop was kept waiting. */
  readonly stallMs?: number
}

/** What a process holds. */
export interface Usage {
  /** The most that was ever resident. */
  readonly peakMib: number
  readonly rssMib: number
  /** The main thread's heap, with the buffers that it refers to. */
  readonly heapMib: number
  readonly handles: number
}

/** The files that a scan would read. */
export interface Planned {
  readonly files: number
  readonly rows: number
}

/**
 * What a worker does on request: one JSON object a line in, and one out. Each engine implements these in
 * its own language, and the workloads are written once on top of them. A worker has one table open.
 * Java has only those that touch no rows, and DuckLake only those of the stream.
 */
export interface Operations {
  /** The engine's version, and those of what it runs on. */
  describe(request: object): Promise<string>
  /** Creates an empty `events` table in a folder, and opens it. Only DuckLake heeds `inlining`, and only ours the other settings. */
  create(request: {
    folder: string
    durable?: boolean
    properties?: Record<string, string>
    partitionBy?: string[]
    columns?: number
    inlining?: false
  }): Promise<void>
  open(request: { folder: string }): Promise<void>
  /** Reads some batches of an Arrow file into memory, for the next `append`. */
  load(request: { file: string; from: number; count: number }): Promise<void>
  /** Commits each loaded batch by itself. Only ours takes more than one appender. */
  append(request: { appenders?: number }): Promise<Appended>
  /** Times one append of the first loaded batch. */
  write(request: object): Promise<Timed>
  /** Times reading every row into one Arrow table, and then adds that table up. */
  scan(request: object): Promise<Timed & { totals: Totals }>
  /** Times an upsert of the first loaded batch, by `id`. */
  upsert(request: object): Promise<Timed>
  /** Times merging the table's files. */
  compact(request: { targetFileBytes?: number }): Promise<Timed>
  totals(request: object): Promise<Totals>
  /** Plans the current version. */
  plan(request: object): Promise<Planned>
  /**
   * Times a plan of every file, of `id = …`, or of `ts >= … AND ts < …`. Unless `cached`, the engine first
   * forgets all that it has read and opens the table anew, off the clock.
   */
  planWhere(request: {
    folder: string
    id?: number
    between?: [string, string]
    cached?: boolean
  }): Promise<Planned & { ms: number }>
  /** Ours only: creates `events` by day, with a manifest for each day and no Parquet files. */
  createDays(request: { folder: string; days: number; filesEach: number }): Promise<void>
  /** The versions that were committed after the table's creation, oldest first. */
  versions(request: object): Promise<Version[]>
  /** Times opening a table with nothing cached, finding a version and planning it. */
  travel(request: { folder: string; to: Version; by: 'id' | 'time' }): Promise<Planned & { ms: number }>
  /** Times a rollback. One that changes nothing is an error. */
  rollback(request: { to: Version }): Promise<{ ms: number }>
  /** Undoes a rollback. */
  rollForward(request: { to: Version }): Promise<void>
  /** Ours only: commits manifest entries that have no Parquet files behind them. */
  appendEntries(request: { folder: string; commits: number; filesEach: number }): Promise<void>
  /** Ours only: as `load`, but makes the batches itself. */
  generate(request: { firstId: number; batches: number; rowsEach: number; columns?: number }): Promise<void>
  /** Ours only: one append of rows that are made as they are needed. */
  stream(request: { firstId: number; rows: number; columns?: number }): Promise<void>
  /** Times a query that groups `events` by country. In `sql`, the table is `bench.events`. */
  aggregate(request: { sql: string }): Promise<{ ms: number; rows: CountryTotals[] }>
  /** Ours only: times a loop that awaits each write of row objects. A writer's opening and closing are on the clock. */
  writeEach(request: {
    through: 'writer' | 'append'
    firstId: number
    writes: number
    rowsEach: number
  }): Promise<Written & { ms: number }>
  /** Ours only: offers a writer single rows at a fixed rate, for some stretches of time. */
  offer(request: {
    perSecond: number
    stretches: number
    stretchMs: number
  }): Promise<
    Written & Timed & { p50Ms: number; p99Ms: number; worstMs: number; p99sMs: number[]; peakMib: number }
  >
  /** Ours only: creates `events` in a folder and opens a writer on it, under a clock that starts at `startMs`. */
  startSoak(request: { folder: string; startMs: number; gapMs: number; rowsEach: number }): Promise<void>
  /** Ours only: makes that writer's next commits, `gapMs` of its clock apart. */
  soak(request: { commits: number }): Promise<{ latenciesMs: number[]; upkeepMs: number }>
  /** Ours only: times a scan of every row of that writer's table, in batches that are not kept. */
  scanSoak(request: object): Promise<{ ms: number; rows: number }>
  /** Ours only: closes that writer. */
  endSoak(request: object): Promise<Written & { largestMetadataBytes: number }>
  /** Ours only: the size of the table's live data files. */
  dataBytes(request: object): Promise<number>
  /** Ours only: times the table's `maintain()`. */
  maintain(request: object): Promise<Timed>
  /** Ours only: creates a catalog whose tables share out the first rows of `events`, one small append each. */
  createTables(request: { folder: string; count: number }): Promise<void>
  /** Ours only: opens a catalog, times its `maintain()`, and then adds up all of its tables. */
  sweep(request: { folder: string }): Promise<{ ms: number; maintained: number; totals: Totals }>
  /** Ours only. */
  usage(request: object): Promise<Usage>
}

export type Request<Name extends keyof Operations> = Parameters<Operations[Name]>[0]
export type Reply<Name extends keyof Operations> = Awaited<ReturnType<Operations[Name]>>
