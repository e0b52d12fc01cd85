import { thrownBy } from '@firnlake/testkit/fixtures/metadata'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { JsonReader, parseJson, parseVerbatimJson, stringifyJson } from '../src/json.js'

const ID = 5184430069070270604n

test.each([
  [` ${ID}`, ID],
  [`[9007199254740991,9007199254740992,-9007199254740993]`, [2 ** 53 - 1, 2n ** 53n, -(2n ** 53n) - 1n]],
  [`[${ID},1e15,1000000000000000,999999999999999,-0,0.5]`, [ID, 1e15, 1e15, 999999999999999, -0, 0.5]],
  [`[${ID}.5,${ID}e0,1E+400]`, [Number(ID), Number(ID), Infinity]],
  [`["\\\\",${ID},"\\":${ID},"]`, ['\\', ID, `":${ID},`]],
  [`{"a":1,"a":${ID},"b":${ID},"b":2}`, { a: ID, b: 2 }],
  [`{"__proto__":${ID}}`, Object.fromEntries([['__proto__', ID]])],
])('%s is exact', (text, expected) => {
  expect(parseJson(text)).toEqual(expected)
})

test('JSON that is to be written back keeps the spelling of its numbers, and reads as any other', () => {
  const text = `{"n":2.0,"ids":[1e0],"other":[1.0,-0,-0.0,1E+400,0.10000000000000000001,0.5,-7,${ID}]}`
  expect(stringifyJson(parseVerbatimJson(text))).toBe(text)
  const json = new JsonReader(parseVerbatimJson(text), 'json')
  expect([json.integer('n'), json.integers('ids')]).toEqual([2, [1]])
  expect(text).toContain(stringifyJson(json.rest()).slice(1))
})

test.each([
  `0${ID}`,
  `--${ID}`,
  `+${ID}`,
  `${ID}.`,
  `${ID}e`,
  `${ID}-1`,
  `1.-${ID}`,
  `{${ID}:1}`,
  `"${ID}`,
  `t${ID}`,
])('%s is refused as the built-in parser refuses it', (part) => {
  const text = `[${ID},${part}]`
  expect(() => parseJson(text)).toThrow(thrownBy(() => JSON.parse(text)))
})

test('whatever is written reads back', () => {
  const large = fc.oneof(fc.bigInt(2n ** 53n, 2n ** 70n), fc.bigInt(-(2n ** 70n), -(2n ** 53n)))
  const text = fc.string({ unit: fc.constantFrom('"', '\\', ':', ',', 'é', String(ID)) })
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      large,
      fc.maxSafeInteger(),
      text,
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(text, tie('value'), { maxKeys: 3 }),
    ),
  }))
  fc.assert(
    fc.property(value, (json) => void expect(parseJson(stringifyJson(json))).toEqual(json)),
    { seed: 9, numRuns: 300 },
  )
})
