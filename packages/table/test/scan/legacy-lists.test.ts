import { readFileSync, writeFileSync } from 'node:fs'
import {
  decodeFooter,
  encodeFooter,
  footerLength,
  TRAILER_BYTES,
} from '@firnlake/data/parquet/metadata/footer'
import { localPath } from '@firnlake/model/storage/location'
import { readParquet } from '@firnlake/table/read-parquet'
import { exactRowsOf } from '@firnlake/testkit/fixtures/rows'
import { sharedTable } from '@firnlake/testkit/fixtures/shared-table'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { sampled } from '@firnlake/testkit/sweep'
import { expect, test } from 'vitest'

// The layouts that Parquet's rules of backward compatibility name. With required elements they have the
// same pages as the standard one, so each is a file of ours under another footer.
const REPEATED = 2
const MAP_KEY_VALUE = 2
const repeated = (element, name) => ({ ...element, name, repetition: REPEATED })
const unmarked = (element) => ({ ...element, convertedType: undefined, logicalType: undefined })
const twoLevels =
  (name) =>
  ([list, _middle, element, ...inner]) => [list, repeated(element, name), ...inner]

const INTS = [{ list: 'int not null' }, [[1, 2], [], null]]
const ONE_FIELD = [{ list: { struct: { x: 'int' }, required: true } }, [[{ x: 1 }, { x: null }], [], null]]
const TWO_FIELDS = [{ list: { struct: { x: 'int', y: 'int' }, required: true } }, [[{ x: 1, y: 2 }], null]]
const PAIRS = [{ map: ['string', 'int'] }, [new Map([['k', null]]), new Map(), null]]

sampled(test, { oneIn: 3 }).each([
  ['a repeated primitive', INTS, twoLevels('array')],
  ['a repeated struct named array', ONE_FIELD, twoLevels('array')],
  ['a repeated struct named as a tuple', ONE_FIELD, twoLevels('c_tuple')],
  ['a repeated struct of several fields', TWO_FIELDS, twoLevels('element')],
  [
    "Hive's bag",
    INTS,
    ([list, middle, element]) => [list, { ...middle, name: 'bag' }, { ...element, name: 'array_element' }],
  ],
  [
    'a repeated field outside any list',
    [{ list: 'int not null', required: true }, [[1, 2], []]],
    ([list, _middle, element]) => [{ ...repeated(element, 'c'), fieldId: list.fieldId }],
  ],
  [
    'a map marked as MAP_KEY_VALUE',
    PAIRS,
    ([map, pairs, ...rest]) => [
      { ...unmarked(map), convertedType: MAP_KEY_VALUE },
      { ...pairs, name: 'map' },
      ...rest,
    ],
  ],
])('%s is read by field id, and without ids', async (_, [type, values], layOut) => {
  const rows = values.map((c, id) => ({ id, c }))
  const { table } = await sharedTable({ id: 'int', c: type })
  await table.append(rows)
  const path = localPath((await table.scan().plan())[0].path)
  const bytes = readFileSync(path)
  const footer = decodeFooter(bytes)
  const [root, id, ...column] = footer.schema
  const schema = [root, id, ...layOut(column)]
  const pages = bytes.subarray(0, -footerLength(bytes) - TRAILER_BYTES)
  const write = (to, elements) =>
    writeFileSync(to, Buffer.concat([pages, ...encodeFooter({ ...footer, schema: elements })]))

  write(path, schema)
  expect(await exactRowsOf(table)).toEqual(rows)

  const plain = `${tempFolder()}/plain.parquet`
  write(
    plain,
    schema.map((element) => ({ ...element, fieldId: undefined })),
  )
  const { table: adopting } = await sharedTable({ id: 'int', c: type })
  await adopting.append(await readParquet(plain))
  expect(await exactRowsOf(adopting)).toEqual(rows)
})
