import { asBuffer } from '@firnlake/model/bytes'
import { exactIsoString } from '@firnlake/model/exact-date'
import { isJsonObject, type Json, stringifyJson } from '@firnlake/model/json'

/** A row's value as JSON. NaN becomes text, bytes become hex, and a map with non-text keys becomes pairs. */
export function toJsonValue(value: unknown): Json {
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value)
  if (typeof value !== 'object' || value === null) return (value ?? null) as Json
  if (value instanceof Uint8Array) return asBuffer(value).toString('hex')
  if (value instanceof Date) return exactIsoString(value)
  if (Array.isArray(value)) return value.map(toJsonValue)
  const entries = value instanceof Map ? [...value] : Object.entries(value)
  if (entries.some(([key]) => typeof key !== 'string')) return toJsonValue(entries)
  return Object.fromEntries(entries.map(([key, item]) => [key, toJsonValue(item)]))
}

/** `toJsonValue` as text. `JSON.stringify` would drop the sign of a negative zero. */
export function toJsonText(value: unknown): string {
  return withSignedZeros(toJsonValue(value))
}

function withSignedZeros(json: Json): string {
  if (Array.isArray(json)) return `[${json.map(withSignedZeros).join()}]`
  if (!isJsonObject(json)) return Object.is(json, -0) ? '-0.0' : stringifyJson(json)
  const members = Object.entries(json).map(
    ([name, item]) => `${JSON.stringify(name)}:${withSignedZeros(item!)}`,
  )
  return `{${members.join()}}`
}
