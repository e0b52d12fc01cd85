/** The words that are values. */
export const CONSTANTS: ReadonlyMap<string, boolean | null> = new Map([
  ['TRUE', true],
  ['FALSE', false],
  ['NULL', null],
])

/** The functions that are called without parentheses. */
export const CLOCKS: ReadonlySet<string> = new Set(['CURRENT_DATE', 'CURRENT_TIMESTAMP'])

/** The operators that are words. */
export const RESERVED: ReadonlySet<string> = new Set(['AND', 'OR', 'NOT', 'IN', 'IS', 'LIKE', 'BETWEEN'])

/** Whether a name has to be quoted to be read as a column. */
export function needsQuotes(name: string): boolean {
  return (
    !/^[a-z_]\w*$/i.test(name) || [RESERVED, CONSTANTS, CLOCKS].some((words) => words.has(name.toUpperCase()))
  )
}
