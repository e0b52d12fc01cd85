import { getOrCreate } from '@firnlake/model/collections'
import { ALWAYS, combine, type Predicate } from '@firnlake/model/expression/predicate'
import { findColumn } from '@firnlake/model/schema/columns'
import { distinctNames } from '@firnlake/model/schema/distinct-names'
import { METADATA_COLUMNS } from '@firnlake/model/schema/metadata-columns'
import type { Field } from '@firnlake/model/schema/types'
import type { FileTask } from '@firnlake/planner/scan/plan-scan'
import type { WritableVersion } from '@firnlake/table/adapter/table-adapter'
import type { Context } from '../execution/context.js'
import type { TableUse } from '../query/pushdown.js'
import type { Source } from '../query/sources.js'
import { FILE_NUMBER, ROW_POSITION, scanSql } from '../query/table-scan.js'
import { invalidStatement, isName, quoteName, spells } from '../syntax/tokens.js'
import type { Span } from '../syntax/tree.js'
import { type Cover, type Program, TARGET } from './program.js'

/** The rows of the table that is being changed, each with its file's number and its position there. It records what is read. */
export class TargetRows {
  readonly version: WritableVersion
  /** Every file that a query was given, by its number. */
  readonly tasks: FileTask[] = []
  readonly #context: Context
  readonly #numbers = new Map<string, number>()
  readonly #predicates: Predicate[] = []
  readonly #dropped = new Set<string>()

  constructor(context: Context, version: WritableVersion) {
    this.#context = context
    this.version = version
  }

  /** Holds for every row that could have changed what the queries gave. */
  get predicate(): Predicate {
    return combine('or', this.#predicates)
  }

  /** Keeps a file from the queries, since all its rows are known to go. */
  leaveOut({ file }: FileTask): void {
    this.#dropped.add(file.path)
  }

  /** The rows for one of a program's queries. They have metadata columns such as `_row_id` only if it names them. */
  source(query: Span, { alias, source }: Program, covers: Cover | undefined): Source {
    const { fields } = this.version.schema
    const names = new Set(query.filter(isName).map(({ text }) => text.toLowerCase()))
    const named = METADATA_COLUMNS.filter(({ name }) => names.has(name) && !findColumn({ fields }, [name]))
    const extra = [...named, ROW_POSITION, FILE_NUMBER]
    const scan = async (use: TableUse): Promise<string> => {
      const predicate = combine('and', [use.predicate, covers?.predicate ?? ALWAYS])
      const text = await this.#scan(await this.#plan(predicate), extra, { ...use, predicate })
      if (!covers || covers.sql === 'true') return text
      // An anti join would otherwise hash the keys of every row in the files.
      const names = distinctNames([...fields, ...extra].map(({ name }) => name)).map(quoteName)
      const columns = names.map((name, index) => `c${index} AS ${name}`)
      return `SELECT ${columns.join(', ')} FROM (${text}) AS covered(${names.map((_, index) => `c${index}`).join(', ')}) WHERE ${covers.sql}`
    }
    const isColumn = [fields, source?.fields ?? []].some((each) => findColumn({ fields: each }, [alias]))
    if (!usesWholeRow(query, alias) || isColumn)
      return {
        name: TARGET,
        fields: [...fields, ...extra],
        sql: async (use) => ({ text: await scan(use), isWhole: true }),
      }

    // DuckDB would put the extra columns into a bare `t` too. A column of that name comes first, so we give it one.
    const row: Field = { id: -2, name: alias, required: false, type: { kind: 'struct', fields } }
    const members = distinctNames(fields.map(({ name }) => name)).map(quoteName)
    const all = [...fields, ...extra, row]
    return {
      name: TARGET,
      fields: all,
      async sql(use) {
        const whole = use.columns.includes(all.length - 1)
          ? { predicate: ALWAYS, columns: [...fields.keys()] }
          : use
        return {
          text: `SELECT *, struct_pack(${members.join(', ')}) AS ${quoteName(alias)} FROM (${await scan(whole)})`,
          isWhole: true,
        }
      },
    }
  }

  /** SQL for all live rows of some files. Its columns are the table's, the `extra` ones, the position and the file's number. */
  wholeRows(numbers: readonly number[], extra: readonly Field[]): Promise<string> {
    const columns = [...this.version.schema.fields, ...extra].map((_, position) => position)
    return this.#scan(numbers, [...extra, ROW_POSITION, FILE_NUMBER], { predicate: ALWAYS, columns })
  }

  #scan(numbers: readonly number[], extra: readonly Field[], use: TableUse): Promise<string> {
    const byTask = new Map(numbers.map((number) => [this.tasks[number]!, number]))
    return scanSql(this.#context, this.version, [...byTask.keys()], use, { extra, numbers: byTask })
  }

  async #plan(predicate: Predicate): Promise<number[]> {
    this.#predicates.push(predicate)
    const { tasks } = await this.version.plan(predicate, this.#context.signal)
    // Another engine may have listed a file twice, and its rows are then in the table twice.
    const listings = new Map<string, number>()
    return tasks
      .filter(({ file }) => !this.#dropped.has(file.path))
      .map((task) => {
        const listing = listings.get(task.file.path) ?? 0
        listings.set(task.file.path, listing + 1)
        return getOrCreate(this.#numbers, `${listing} ${task.file.path}`, () => this.tasks.push(task) - 1)
      })
  }
}

/** Whether a query may have a bare `t`. It refuses `t.*` and `COLUMNS(*)`, which would take in the extra columns. */
function usesWholeRow(query: Span, alias: string): boolean {
  let isBare = false
  for (const [index, token] of query.entries()) {
    const isAlias = isName(token) && token.text.toLowerCase() === alias.toLowerCase()
    const [next, after] = [query[index + 1], query[index + 2]]
    const isStar = isAlias
      ? spells(next, '.') && spells(after, '*')
      : spells(token, 'COLUMNS') && spells(next, '(')
    if (isStar)
      throw invalidStatement('a statement that changes rows has to name the columns that it uses', token)
    isBare ||= isAlias && !spells(next, '.') && !['AS', '.'].some((word) => spells(query[index - 1], word))
  }
  return isBare
}
