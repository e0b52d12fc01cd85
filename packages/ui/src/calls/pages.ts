import type { AnyRow, Table, VersionOptions } from '@firnlake/firnlake'
import { startNearDifference } from '@firnlake/model/first-difference'
import { toText } from '../engine/internals.js'
import type { Cell, Column, Page, Row } from '../protocol/answers.js'

export const PAGE_SIZE = 100
const MAX_CELL_LENGTH = 2000

/** Beyond 100 columns a page has fewer rows, since a browser takes seconds to lay out 40,000 cells. */
export function rowsPerPage({ length }: readonly Column[], most: number = PAGE_SIZE): number {
  return Math.min(most, Math.ceil((100 * most) / length))
}

/** One page of a list that is at hand. Only that page is described. */
export function pageOf<Item, Shown>(
  all: readonly Item[],
  offset: number,
  describe: (item: Item) => Shown,
  limit: number = PAGE_SIZE,
): Page<Shown> {
  const items = all.slice(offset, offset + limit).map(describe)
  return { items, offset, limit, hasMore: offset + limit < all.length, total: all.length }
}

/** One page of a stream, which is read no further than it takes to know whether there is another. */
export async function streamedPage<Item>(
  stream: AsyncIterable<Item>,
  offset: number,
  describe: (item: Item) => Row,
  limit: number,
): Promise<Page<Row>> {
  const items: Row[] = []
  let total = 0
  for await (const item of stream) {
    if (items.length === limit) return { items, offset, limit, hasMore: true }
    if (total++ >= offset) items.push(describe(item))
  }
  return { items, offset, limit, hasMore: false, total }
}

/** The columns of one version, by default the current one. */
export async function columnsOf(table: Table, version?: VersionOptions): Promise<Column[]> {
  const columns = await table.diff({ from: null, to: version, on: [] }).columns()
  return columns.map(({ name, type }) => ({ name, type }))
}

export function cellOf(value: unknown): Cell {
  return clipped(toText(value), 0)
}

/** A changed cell's old value and its new one, both clipped so that their first difference shows. */
export function changedCells(before: unknown, after: unknown): [Cell, Cell] {
  const [was, is] = [toText(before), toText(after)]
  const isLong = [was, is].some((text) => text !== null && text.length > MAX_CELL_LENGTH)
  const offset = isLong ? startNearDifference(was ?? '', is ?? '', MAX_CELL_LENGTH / 2) : 0
  return [clipped(was, offset), clipped(is, offset)]
}

function clipped(text: string | null, offset: number): Cell {
  if (text === null || (offset === 0 && text.length <= MAX_CELL_LENGTH)) return text
  return { part: text.slice(offset, offset + MAX_CELL_LENGTH).toWellFormed(), offset, length: text.length }
}

export function rowOf(columns: readonly Column[], row: AnyRow): Row {
  return { cells: columns.map(({ name }) => cellOf(row[name])) }
}
