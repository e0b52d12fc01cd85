import { fuzz, mutateText } from '@firnlake/testkit/faults/fuzz'
import { expect } from 'vitest'
import { formatNamespace, formatTableName, parseNamespace, parseTableName } from '../src/api/names.js'

const NAMES = ['t', 'db.events', 'a.b.c', 'db."a.b"', '`d b`.`x``y`', '"""q"."""."', `db.${'x'.repeat(254)}`]
const options = { cases: 3000, codes: ['INVALID_ARGUMENT'] }

fuzz('a table name is refused, or reads back', options, () => (random) => {
  const name = parseTableName(mutateText(random, random.pick(NAMES)))
  const text = formatTableName(name)
  expect(() => expect(parseTableName(text)).toEqual(name)).not.toThrow()
})

fuzz('a namespace is refused, or reads back', options, () => (random) => {
  const namespace = parseNamespace(mutateText(random, random.pick(NAMES)))
  expect(() => expect(parseNamespace(formatNamespace(namespace))).toBe(namespace)).not.toThrow()
})
