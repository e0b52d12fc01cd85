/** The formats that rows can be exported in. */
export const EXPORT_FORMATS = ['csv', 'jsonl', 'parquet'] as const

/** How to write a file. */
export interface ExportFileOptions {
  /** Default: what the file's extension says. A name that ends in `.gz` adds gzip. */
  readonly format?: (typeof EXPORT_FORMATS)[number]
  /** Takes the place of a file that exists. */
  readonly replace?: boolean
  /** Puts an apostrophe before each cell of CSV that a spreadsheet would run as a formula. */
  readonly escapeFormulas?: boolean
  readonly signal?: AbortSignal
}

/** The result of an export. */
export interface ExportResult {
  readonly rows: number
  /** What a reader of the file should know, as sentences for the user. */
  readonly notes: readonly string[]
}
