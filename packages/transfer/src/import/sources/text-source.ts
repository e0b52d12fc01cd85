import { toRecordBatch } from '@firnlake/data/arrow/column'
import { toRowObjects } from '@firnlake/data/arrow/row-reader'
import { RejectedRow } from '@firnlake/data/write/row-errors'
import { withIdsAfter } from '@firnlake/model/schema/columns'
import type { Field } from '@firnlake/model/schema/types'
import { withDuckDb } from '@firnlake/sql/duckdb/connections'
import { execute } from '@firnlake/sql/duckdb/execute'
import { queryRows } from '@firnlake/sql/duckdb/stream-rows'
import { asOptional } from '@firnlake/sql/query/query'
import { openText } from '../files/decode.js'
import type { InputFile, OnRead } from '../files/input-file.js'
import { openCsv } from '../rows/csv-file.js'
import { openJson } from '../rows/json-file.js'
import { copyRows, type Part, rowsIn } from '../rows/numbered-rows.js'
import type { TextFile } from '../rows/text-file.js'
import { findField, typedFields } from '../shared/columns.js'
import { errorAt } from '../shared/messages.js'
import type { ImportOptions } from '../shared/options.js'
import { noteAssumptions } from '../survey/assumptions.js'
import { Conventions } from '../survey/conventions.js'
import { Converter } from '../survey/convert.js'
import { Survey } from '../survey/survey.js'
import { Surveyor } from '../survey/surveyor.js'
import type { Source, Workplace } from './source.js'

/** Progress is told between queries, and each fills a temporary file. */
const PARTS_PER_QUERY = 16
/** A column beside the others, with the names that a row's object has. */
const NAMES: Field = { id: 0, name: '\u0001names', required: false, type: { kind: 'string' } }

/** Reads all of a CSV or JSON file once, so that the types are inferred from every row and not from a sample. */
export async function openTextSource(
  input: InputFile,
  existing: readonly Field[],
  place: Workplace,
  options: ImportOptions,
  onRead: OnRead,
): Promise<Source> {
  const { name: file, size } = input
  const [text, isJson] = [openText(input, options.encoding), options.format === 'json']
  const names = existing.map(({ name }) => name)
  const reader = isJson ? openJson(file, text) : await openCsv(file, text, names, options, place.note)
  const survey = new Survey({ kind: 'struct', fields: existing }, typedFields(options))
  const parts = await copyAndSurvey(file, reader, survey, place, options, onRead)
  const shape = { file, survey, conventions: new Conventions(file, reader.gap, options, survey) }
  const rows = rowsIn(parts, reader)
  const converter = new Converter(file, shape.conventions, options.timeZone, !isJson)

  /** The SQL for the value of each field that the file has, and for what to select those from. */
  function conversion(fields: readonly Field[]): [Map<Field, string>, from: (rows: string) => string] {
    const present = new Set([...survey.members.keys()].map((name) => findField(fields, name)))
    const own = fields.filter((field) => present.has(field))
    const cells = new Map(reader.columns?.map(({ name }, index) => [name, `c${index}`]))
    const [parsed, values] = isJson
      ? converter.object('c0', survey, own, 'parsed')
      : ['NULL', converter.members(cells, survey, own)]
    return [
      new Map(own.map((field, index) => [field, values[index]!])),
      (some) => `FROM (SELECT *, ${parsed} AS parsed FROM ${some})`,
    ]
  }

  return {
    name: file,
    size,
    columns: [...survey.members.keys()],
    shape,
    rowsFor(fields) {
      noteAssumptions(shape, { kind: 'struct', fields }, options, place)
      const [values, from] = conversion(fields)
      const own = [...values.keys()]
      // In an upsert, a member that an object leaves out keeps its value. Only row objects can tell that from a null.
      const isPartial = options.mode === 'upsert' && survey.nameLists.size > 1
      const columns = withIdsAfter(0, [...own.map(asOptional), ...(isPartial ? [NAMES] : [])])
      const query = `SELECT ${[...values.values(), isPartial ? 'CAST(to_json(json_keys(c0)) AS VARCHAR)' : 'NULL']} ${from(rows)}`
      return async function* (onRead) {
        let count = 0
        try {
          for await (const batch of parts.length > 0 ? queryRows(place, query, [], columns) : []) {
            yield isPartial
              ? toRowObjects(batch, columns, 'string').map((row) => givenIn(row, own))
              : toRecordBatch(batch)
            count += batch.length
            onRead((size * count) / reader.lineCount())
          }
        } catch (error) {
          throw converter.explain(error)
        }
        onRead(size)
      }
    },
    queriesFor(fields, defaults) {
      const [values, from] = conversion(fields)
      const columns = fields.map((field, index) => `${values.get(field) ?? defaults.get(field)} AS c${index}`)
      const texts: string[] = []
      for (let at = 0; at < parts.length; at += PARTS_PER_QUERY)
        texts.push(`SELECT ${columns} ${from(rowsIn(parts.slice(at, at + PARTS_PER_QUERY), reader))}`)
      return { texts, explain: (error) => converter.explain(error) }
    },
    async locate(error, row) {
      const found = await withDuckDb('runner', place, (connection) =>
        execute(connection, `SELECT line FROM ${rows} LIMIT 1 OFFSET ${row}`),
      )
      const at = { file, line: Number(found.rows()[0]?.[0]), column: error.details.column }
      const { message } = error instanceof RejectedRow ? error.reason : error
      return at.line ? errorAt(error.code, at, message.replace(/\.$/, '')) : error
    },
  }
}

/** A row with only the columns that its object named. */
function givenIn(row: Record<string, unknown>, fields: readonly Field[]): object {
  const names: string[] = JSON.parse(String(row[NAMES.name]))
  return Object.fromEntries(
    names.flatMap((given) => findField(fields, given) ?? []).map(({ name }) => [name, row[name]]),
  )
}

/** Copies a file's rows, while DuckDB surveys the parts that are whole. */
function copyAndSurvey(
  file: string,
  reader: TextFile,
  survey: Survey,
  place: Workplace,
  options: ImportOptions,
  onRead: OnRead,
): Promise<Part[]> {
  for (const { name } of reader.columns ?? []) survey.member(name)
  return withDuckDb('runner', place, async (connection) => {
    const surveyor = new Surveyor(connection, file, options)
    const [parts, waiting]: [Part[], Part[]] = [[], []]
    let [surveying, hasFailed] = [Promise.resolve(), false]
    try {
      for await (const part of copyRows(reader.rows(onRead), reader, place.scratch)) {
        if (hasFailed) break
        parts.push(part)
        if (waiting.push(part) > 1) continue
        surveying = surveying.then(() => surveyor.addParts(survey, waiting.splice(0), reader))
        surveying.catch(() => {
          hasFailed = true
        })
      }
    } finally {
      // Its error is about an earlier line than any of the copy's.
      await surveying
    }
    if (parts.length > 0) await reader.check?.(connection, rowsIn(parts, reader))
    for (const { name, isUnnamed, isText } of reader.columns ?? []) {
      const column = survey.member(name)
      column.isMarkedText = isText()
      // A column without a name, as a delimiter at the end of each line makes, counts only if it has values.
      if (isUnnamed && column.sightings.size === 0 && !column.type) survey.members.delete(name)
    }
    return parts
  })
}
