import { show } from '@firnlake/model/errors'
import { invalidProperty } from '@firnlake/model/properties/table-properties'
import { listColumns } from '@firnlake/model/schema/columns'
import { type Definition, listedNames } from './definition.js'
import { STATS_COLUMNS } from './settings.js'

const IDENTIFIER = /\s*(?:\d*[a-z_]\w*|`(?:[^`]|``)+`)\s*/.source
const PATH = `${IDENTIFIER}(?:\\.${IDENTIFIER})*`
const LIST = new RegExp(`^(?:${PATH}(?:,${PATH})*)?$`, 'i')
const WITHOUT_BOUNDS = ['boolean', 'binary', 'list', 'map']

/** Raises `INVALID_ARGUMENT` for a list of statistics columns with which Spark would refuse to write or alter the table. */
export function requireValidStatsColumns({
  configuration,
  schema,
  partitioning,
}: Pick<Definition, 'configuration' | 'schema' | 'partitioning'>): void {
  const list = configuration[STATS_COLUMNS] ?? ''
  const refuse = (wanted: string): never => invalidProperty(STATS_COLUMNS, list, wanted)
  if (!LIST.test(list))
    refuse(
      'column names with commas between them, in backticks unless they are of ASCII letters, digits and _',
    )
  const names = listedNames(list)
  const columns = listColumns(schema.fields).filter(({ repeated }) => !repeated)
  for (const [index, name] of names.entries()) {
    const column = columns.find((each) => each.name.toLowerCase() === name)
    const problem = !column
      ? 'is no column'
      : partitioning.spec.fields.some(({ sourceId }) => sourceId === column.field.id)
        ? 'is a partition column'
        : column.path.length === 1 && WITHOUT_BOUNDS.includes(column.field.type.kind)
          ? 'has a type without bounds'
          : names.some((other, at) => at !== index && `${name}.`.startsWith(`${other}.`)) && 'is there twice'
    if (problem) refuse(`a list without ${show(name)}, which ${problem}`)
  }
}
