import { z } from 'zod'

const table = z.string()
/** An Iceberg snapshot's id, or a Delta Lake version. It is text because JSON's numbers cannot hold 64 bits. */
const commit = z.string().regex(/^-?\d{1,19}$/, 'A commit is named by its snapshot id or version')
const offset = z.int().min(0).default(0)
const on = z.array(z.string())
/** Without `at`, the table as it is now. */
const version = z.object({ table, at: commit.optional() })
/** A `from` of null is the empty table. With `asRevert`, the way back, in the columns that the table still has. */
const range = z.object({ table, from: commit.nullable(), to: commit, asRevert: z.boolean().optional() })

const write = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('rollback'), commit }),
  // `on` has the names that the columns had at that commit.
  z.object({ kind: z.literal('revert'), commit, on, message: z.string().optional() }),
  z.object({ kind: z.literal('tag'), commit, name: z.string().optional() }),
])

/** What the page may ask. Each is posted as JSON to `/api/<name>`. */
export const REQUESTS = {
  warehouse: z.object({}),
  describe: z.object({ table }),
  stamp: z.object({ table }),
  health: z.object({ table }),
  vacuum: z.object({ table, offset }),
  schemaChanges: z.object({ table }),
  timeline: z.object({ table, offset, limit: z.int().min(1).max(200) }),
  commit: z.object({ table, commit }),
  commitAt: z.object({ table, time: z.iso.datetime() }),
  rows: version.extend({ where: z.string().optional(), offset }),
  count: version.extend({ where: z.string().optional() }),
  partitions: version.extend({ offset }),
  manifests: version.extend({ offset }),
  files: version.extend({ manifest: z.string().optional(), offset }),
  diffKey: range,
  diffSummary: range.extend({ on }),
  diffRows: range.extend({ on, type: z.enum(['insert', 'update', 'delete']).optional(), offset }),
  query: z.object({ sql: z.string() }),
  erasures: z.object({}),
  preview: z.object({ table, write }),
  apply: z.object({ table, write, stamp: z.string() }),
}

export type CallName = keyof typeof REQUESTS
/** A request as the page sends it. */
export type Sent<Name extends CallName> = z.input<(typeof REQUESTS)[Name]>
/** A request that has been checked. */
export type Request<Name extends CallName> = z.output<(typeof REQUESTS)[Name]>
export type Write = z.output<typeof write>
