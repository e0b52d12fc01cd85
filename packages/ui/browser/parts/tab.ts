import type { Answer } from '../data/api.js'

/** What each tab of a table is given. */
export interface TabProps {
  readonly table: string
  readonly description: Answer<'describe'>
  readonly canWrite: boolean
  /** The commit as of which to show the table. */
  readonly at: string | undefined
}
