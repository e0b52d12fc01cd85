import type { JsonObject, JsonReader } from '../json.js'
import { parseTransform, type Transform, transformName } from './transform.js'

/** One key of a sort order. */
export interface SortField {
  readonly sourceId: number | undefined
  readonly transform: Transform
  readonly direction: 'asc' | 'desc'
  readonly nullOrder: 'nulls-first' | 'nulls-last'
  readonly extra?: JsonObject
}

/** How rows are ordered within a data file: https://iceberg.apache.org/spec/#sorting */
export interface SortOrder {
  readonly orderId: number
  readonly fields: readonly SortField[]
  readonly extra?: JsonObject
}

/** The order that the spec reserves for unsorted data. */
export const UNSORTED: SortOrder = { orderId: 0, fields: [] }

/** Reads a sort order from its JSON form: https://iceberg.apache.org/spec/#sort-orders */
export function readSortOrder(order: JsonReader): SortOrder {
  const fields = order.objects('fields').map((json) => ({
    sourceId: json.optional('integer', 'source-id'),
    transform: parseTransform(json.string('transform')),
    direction: json.oneOf('direction', ['asc', 'desc']),
    nullOrder: json.oneOf('null-order', ['nulls-first', 'nulls-last']),
    extra: json.rest(),
  }))
  return { orderId: order.integer('order-id'), fields, extra: order.rest() }
}

/** A sort order in its JSON form. */
export function sortOrderToJson(order: SortOrder): JsonObject {
  const fields = order.fields.map((field) => ({
    transform: transformName(field.transform),
    'source-id': field.sourceId,
    direction: field.direction,
    'null-order': field.nullOrder,
    ...field.extra,
  }))
  return { 'order-id': order.orderId, fields, ...order.extra }
}
