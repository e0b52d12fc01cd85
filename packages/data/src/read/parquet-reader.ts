import { mightMatch } from '@firnlake/model/expression/might-match'
import type { Predicate } from '@firnlake/model/expression/predicate'
import { columnsById } from '@firnlake/model/schema/columns'
import { isMetadataColumn } from '@firnlake/model/schema/metadata-columns'
import { type Field, isPrimitive, secondDigits } from '@firnlake/model/schema/types'
import { adaptBatch } from '../arrow/adapt.js'
import { BATCH_ROWS, type Batch, makeBatch } from '../arrow/column.js'
import { stepOf } from '../arrow/steps.js'
import { LegacyCalendar } from '../parquet/legacy-calendar.js'
import { Repetition, type RowGroup, type SchemaElement } from '../parquet/metadata/footer.js'
import { ParquetFile } from '../parquet/parquet-file.js'
import { flatten, type SchemaNode } from '../parquet/parquet-schema.js'
import { chunkValueRange } from '../parquet/statistics.js'
import { fileRules, matchingAt, resolveId, unidentifiedColumns } from './file-columns.js'
import {
  type ColumnMatching,
  type FileRequest,
  type PositionedBatch,
  requireRecordCount,
} from './file-request.js'
import { positionsWithin } from './positions.js'

/** Reads a Parquet file as the table's fields: only their columns, and only row groups that might match. */
export async function* readParquetBatches(request: FileRequest): AsyncGenerator<PositionedBatch> {
  const { storage, file, fields, predicate, nameMapping } = request
  const parquet = await ParquetFile.open(storage, file.path)
  requireRecordCount(file, parquet.rowCount)
  const nodes = nodesById(parquet.columns, request)
  if (nodes.size === 0 && !nameMapping && parquet.columns.length > 0) throw unidentifiedColumns(file.path)

  const wanted = new Set(fields.map((field) => nodes.get(field.id)))
  const columns = parquet.columns.filter((node) => wanted.has(node))
  const inNanoseconds = nanosecondLeaves(fields, nodes)
  const rules = fileRules(request)
  const calendar = request.rebasesCalendar ? LegacyCalendar.of(parquet) : undefined
  const bounded = calendar ? new Map([...nodes].filter(([, node]) => !calendar.affects(node))) : nodes

  let groupStart = 0
  for (const group of parquet.footer.rowGroups) {
    let position = groupStart
    groupStart += group.rowCount
    if (!rowGroupMightMatch(predicate, group, bounded)) continue
    if (request.positions && positionsWithin(request.positions, position, group.rowCount).length === 0)
      continue
    const limit = Math.min(request.limit ?? Infinity, group.rowCount)
    const pieces =
      columns.length > 0
        ? parquet.readRowGroup(group, { columns, limit, inNanoseconds })
        : emptyRows(group.rowCount)
    for await (const piece of pieces) {
      const adapt = (): Batch => adaptBatch(calendar?.rebase(piece, columns) ?? piece, fields, rules)
      yield { batch: await stepOf(piece.length, adapt), position }
      position += piece.length
    }
  }
}

/** A file's columns by field id: the top-level ones, and those inside structs. */
function nodesById(nodes: readonly SchemaNode[], matching: ColumnMatching): Map<number, SchemaNode> {
  const found = new Map<number, SchemaNode>()
  for (const node of nodes) {
    const { fieldId, name, repetition } = node.element
    const id = resolveId(fieldId, name, matching)
    if (id === undefined) continue
    found.set(id, node)
    if (repetition === Repetition.repeated) continue
    for (const [innerId, inner] of nodesById(node.children, matchingAt(matching, [{ id }])))
      found.set(innerId, inner)
  }
  return found
}

/** The file's leaves for the fields that hold nanoseconds. In a list or map without field ids, every leaf counts. */
function nanosecondLeaves(
  fields: readonly Field[],
  nodes: ReadonlyMap<number, SchemaNode>,
): Set<SchemaElement> {
  const leaves = [...columnsById({ fields }).values()].flatMap(({ field, path, repeated }) => {
    if (secondDigits(field.type) !== 9) return []
    const node = (repeated ? path : [field]).map(({ id }) => nodes.get(id)).findLast((found) => found)
    return node ? flatten(node).filter(({ fieldId = field.id }) => fieldId === field.id) : []
  })
  return new Set(leaves)
}

function rowGroupMightMatch(
  predicate: Predicate,
  group: RowGroup,
  nodes: ReadonlyMap<number, SchemaNode>,
): boolean {
  return mightMatch(predicate, (field) => {
    const { id, type } = field
    const node = isMetadataColumn(field) ? undefined : nodes.get(id)
    if (!node || node.children.length > 0 || !isPrimitive(type)) return undefined
    return chunkValueRange(type, node.element, group.columns[node.firstLeaf]!.chunk)
  })
}

/** Rows without columns, for when the file has none of the fields. */
function* emptyRows(count: number): Generator<Batch> {
  for (let start = 0; start < count; start += BATCH_ROWS)
    yield makeBatch([], Math.min(BATCH_ROWS, count - start), [])
}
