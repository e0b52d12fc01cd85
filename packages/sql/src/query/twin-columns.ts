import type { Field } from '@firnlake/model/schema/types'
import { distinctNames } from '@firnlake/table/scan/sql-result'
import { isName, type Token } from '../syntax/tokens.js'

/**
 * Columns whose names differ from an earlier one's only in letter case. DuckDB cannot tell those apart, so it
 * knows `ID` beside `id` as `ID_1`. The query is respelled on the way in, and the result's names are restored.
 */
export class TwinColumns {
  readonly #duckNames = new Map<string, string>()

  constructor(tables: readonly (readonly Field[])[]) {
    for (const names of tables.map((fields) => fields.map(({ name }) => name)))
      for (const [index, name] of distinctNames(names).entries())
        if (name !== names[index]) this.#duckNames.set(names[index]!, name)
  }

  respell(tokens: readonly Token[]): Token[] {
    return tokens.map((token) => {
      const text = isName(token) && this.#duckNames.get(token.text)
      return text ? { ...token, kind: 'quoted', text } : token
    })
  }

  restore(fields: readonly Field[]): Field[] {
    const taken = new Set(fields.map(({ name }) => name))
    return fields.map((field) => {
      const [name] = [...this.#duckNames].find(([, duckName]) => duckName === field.name) ?? []
      return name === undefined || taken.has(name) ? field : { ...field, name }
    })
  }
}
