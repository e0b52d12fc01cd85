import type { VersionOptions } from './scan-options.js'

/** As much of a `Table` as it takes to tell a ref's name from other text. */
interface WithRefs {
  readonly format: string
  readonly inspect: { refs(): Promise<readonly { readonly name: string }[]> }
}

/** The version that typed text names. A tag or branch comes first, since one may be called `7` or `2024-03-10`. */
export async function versionNamed({ format, inspect }: WithRefs, text: string): Promise<VersionOptions> {
  if (format === 'iceberg' && (await inspect.refs()).some(({ name }) => name === text)) return { ref: text }
  if (/^-?\d+$/.test(text)) return format === 'iceberg' ? { snapshotId: text } : { version: Number(text) }
  // Delta Lake has no refs, so there any other text is a time, if perhaps a misspelt one.
  return /^\d{4}-\d/.test(text) || (format === 'delta' && text !== 'main') ? { asOf: text } : { ref: text }
}
