import { isDeepStrictEqual } from 'node:util'
import { userInfo, userInfoOf } from '@firnlake/delta/commit/operation'
import type { ListedFile, Survey } from '@firnlake/delta/erase/survey'
import { actionsOf } from '@firnlake/delta/protocol/actions'
import { type Predicate, referencedIds } from '@firnlake/model/expression/predicate'
import { isJsonObject, type Json, type JsonObject, stringifyJson } from '@firnlake/model/json'
import { columnsById } from '@firnlake/model/schema/columns'
import { formatDatum } from '@firnlake/model/values/json-value'
import type { ErasureCondition } from '../erase/condition.js'

const ERASED = '…'

/**
 * By version, each `commitInfo` that may give an erased row away, as it is to be. A logged predicate goes if it has a
 * column of the condition with one of its values. It also goes if its commit removed a file with the rows, since
 * `DELETE WHERE email = 'ann@example.com'` tells on a row that is erased by its id.
 */
export function redactedInfos(
  { steps }: Survey,
  condition: ErasureCondition,
  holdsRows: (file: ListedFile) => boolean,
): Record<number, JsonObject> {
  const names = referencedIds(condition.predicate).flatMap((id) =>
    condition.schemas.flatMap((schema) => columnsById(schema).get(id)?.field.name ?? []),
  )
  const [hasName, hasValue] = [wordSearch(names), wordSearch(valuesIn(condition.predicate))]
  const infos: Record<number, JsonObject> = {}
  for (const { version, info, removed } of steps) {
    if (!info) continue
    const parameter = (key: string, value: Json | undefined): Json | undefined => {
      const text = typeof value === 'string' ? value : stringifyJson(value ?? null)
      if (!/predicate|replaceWhere/i.test(key))
        return condition.mentions(text) ? condition.redact(text) : value
      // Our own predicates have `?` for a bound value, and any other value has a quote or a digit.
      const mayHaveValue = info.engineInfo === 'firnlake' ? /['\d]/.test(text) : /[\p{L}\p{N}]/u.test(text)
      const tells = (hasName(text) && hasValue(text)) || condition.mentions(text) || removed.some(holdsRows)
      return mayHaveValue && tells ? ERASED : value
    }
    const { operationParameters: parameters } = info
    const redacted = {
      ...info,
      ...redactedNote(info, condition),
      ...(isJsonObject(parameters) && { operationParameters: mapMembers(parameters, parameter) }),
    }
    if (!isDeepStrictEqual(redacted, { ...info })) infos[version] = redacted
  }
  return infos
}

/** The message, summary and author of a commit, if they have to change. */
function redactedNote(info: JsonObject, condition: ErasureCondition): JsonObject {
  const { summary = {}, message, author } = userInfoOf(actionsOf({ info }))
  if (![...Object.entries(summary).flat(), message, author].some((text) => text && condition.mentions(text)))
    return {}
  const members = Object.entries(summary).map((member) => member.map((text) => condition.redact(text)))
  return userInfo({
    summary: Object.fromEntries(members),
    message: message && condition.redact(message),
    author: author && condition.redact(author),
  })
}

function mapMembers(
  object: JsonObject,
  map: (key: string, value: Json | undefined) => Json | undefined,
): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(key, value)]))
}

function valuesIn(predicate: Predicate): string[] {
  if ('operands' in predicate) return predicate.operands.flatMap(valuesIn)
  if (predicate.kind === 'in')
    return predicate.values.map((value) => formatDatum(predicate.field.type, value))
  return predicate.kind === 'compare' && predicate.op === '='
    ? [formatDatum(predicate.field.type, predicate.value)]
    : []
}

/** The test for text that has one of the phrases. Engines quote and escape in their own ways, so only words count. */
function wordSearch(phrases: readonly string[]): (text: string) => boolean {
  const wordsOf = (text: string): string =>
    ` ${text
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join(' ')} `
  const wanted = [...new Set(phrases.map(wordsOf))]
  return (text) => {
    const words = wordsOf(text)
    return wanted.some((phrase) => words.includes(phrase))
  }
}
