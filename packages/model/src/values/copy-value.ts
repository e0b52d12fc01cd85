import { exactDate, finerNanos } from '../exact-date.js'

/** Deeper than any schema, so the value will be refused. */
const MAX_DEPTH = 100
/** The most entries that a `Map` can hold. */
const MAX_VALUES = 2 ** 24
/** `Buffer`'s own `slice` shares its memory. */
const sliceTypedArray: (this: ArrayBufferView) => ArrayBufferView = Uint8Array.prototype.slice

/** An argument as it is now, so that the caller may change it before the call settles. */
export function copyValue<Value>(value: Value): Value {
  return typeof value === 'object' ? (valueCopier(MAX_VALUES)(value) as Value) : value
}

/**
 * A function that copies dates, collections, bytes and objects, until it has copied about `budget` members in
 * all. It then copies only a `Date`. Streams, Arrow data and built-in objects of other kinds are never copied.
 */
export function valueCopier(budget: number): (value: unknown) => unknown {
  // Copying each object once ends the walk through one that holds itself.
  const copies = new Map<object, unknown>()
  let left = budget

  function copy(value: unknown, depth: number): unknown {
    if (typeof value !== 'object' || value === null) return value
    if (value instanceof Date) return exactDate(value.getTime(), finerNanos(value))
    if (left <= 0 || depth > MAX_DEPTH) return value
    if (copies.has(value)) return copies.get(value)
    const size = sizeOf(value)
    if (size === undefined || size > left) return value
    left -= Math.max(size, 1)
    copies.set(value, value)
    const result = copyMembers(value, (member) => copy(member, depth + 1))
    copies.set(value, result)
    return result
  }

  return (value) => copy(value, 0)
}

/** How many members an object has, if it is of a kind that can be copied. */
function sizeOf(value: object): number | undefined {
  if (Array.isArray(value)) return value.length
  if (value instanceof Set || value instanceof Map) return value.size
  if (ArrayBuffer.isView(value)) return (value as Partial<Uint8Array>).length
  const isOrdinary =
    Object.prototype.toString.call(value) === '[object Object]' &&
    !(Symbol.iterator in value || Symbol.asyncIterator in value)
  return isOrdinary ? Object.keys(value).length : undefined
}

function copyMembers(value: object, copy: (member: unknown) => unknown): unknown {
  if (Array.isArray(value)) return Array.from(value, copy)
  if (value instanceof Set) return new Set(Array.from(value, copy))
  if (value instanceof Map) return new Map(Array.from(value, ([key, item]) => [copy(key), copy(item)]))
  if (ArrayBuffer.isView(value)) return sliceTypedArray.call(value)
  const fields: Record<string, unknown> = { ...value }
  for (const name of Object.keys(fields)) fields[name] = copy(fields[name])
  return Object.getPrototypeOf(value) === Object.prototype ? fields : asInstance(fields, value)
}

/**
 * Gives copied fields the class of their original. Its getters stay with the original, since they may need its
 * private fields. They are not called here: one that is no column may start a query, as in an ORM's lazy relation.
 */
function asInstance(fields: object, original: object): object {
  for (let owner = original; owner && owner !== Object.prototype; owner = Object.getPrototypeOf(owner)) {
    for (const name of Object.getOwnPropertyNames(owner)) {
      const isForwarded = owner === original || Object.getOwnPropertyDescriptor(owner, name)?.get
      if (isForwarded && !Object.hasOwn(fields, name))
        Object.defineProperty(fields, name, { get: () => Reflect.get(original, name) })
    }
  }
  return Object.setPrototypeOf(fields, Object.getPrototypeOf(original))
}
