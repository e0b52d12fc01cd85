import { spawnSync } from 'node:child_process'
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { expect, test } from 'vitest'

const ROOT = fileURLToPath(new URL('../../../', import.meta.url))

// An expected error that does not occur is itself an error, so a type that decays to `any` fails too.
const PRELUDE = `
import { openCatalog, readParquet, sql } from 'firnlake'

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false
declare function typeOf<A>(value: A): { is<B>(same: Same<A, B>): void }

const catalog = await openCatalog('./warehouse')
`

const PROGRAM = `${PRELUDE}
const events = await catalog.createTable('db.events', {
  schema: { id: 'long', ts: 'timestamptz', amount: 'decimal(9,2)', note: 'string' },
  partitionBy: ['day(ts)', 'bucket(16, id)'],
  properties: { 'format-version': '2' },
})
const first = await events.append([{ id: 1n, ts: new Date(), amount: '9.99', note: 'hi' }])
await events.scan({ snapshotId: first.snapshotId, where: 'amount > 5', select: ['id'] }).toArray()
await events.rollbackToSnapshot(first.snapshotId)

const table = await catalog.createTable('db.t', {
  schema: {
    id: 'long not null',
    n: 'INT NOT NULL',
    day: 'date',
    ts: 'timestamp',
    raw: 'fixed[4]',
    tags: { list: 'string not null', required: true },
    geo: { struct: { lat: 'double', at: 'timestamptz not null' } },
    attrs: { map: ['string', 'int'] },
  },
})
for (const row of await table.scan({ where: sql\`id = \${1}\` }).toArray()) {
  typeOf(row.id).is<bigint>(true)
  typeOf(row.n).is<number>(true)
  typeOf(row.day).is<string | null>(true)
  typeOf(row.ts).is<Date | null>(true)
  typeOf(row.raw).is<Uint8Array | null>(true)
  typeOf(row.tags).is<string[]>(true)
  typeOf(row.geo).is<{ lat: number | null; at: Date } | null>(true)
  typeOf(row.attrs).is<Map<string, number | null> | null>(true)
  await table.append(row)
}
for await (const row of table.scan({ select: ['ts', 'geo'], timestamps: 'string' }).rows()) {
  typeOf(row.ts).is<string | null>(true)
  typeOf(row.geo!.at).is<string>(true)
  // @ts-expect-error not selected
  row.id
}
for (const row of await table.scan({ select: ['geo.lat'] }).toArray()) {
  typeOf(row.geo!.lat).is<number | null>(true)
  // @ts-expect-error not selected, so it would be undefined
  row.geo!.at
}

const least = { id: 1, n: 1, tags: [] }
await table.append([{ ...least, ts: '2024-03-10', attrs: { a: 1 }, geo: { at: new Date() } }])
await table.append(table.scan())
await table.append(await readParquet('f.parquet'))
// @ts-expect-error a required column is missing
await table.append([{ id: 1, n: 1 }])
// @ts-expect-error a required column is null
await table.append([{ ...least, id: null }])
// @ts-expect-error the wrong type
await table.append([{ ...least, n: '1' }])
// @ts-expect-error an unknown column
await table.append([{ ...least, nope: 1 }])
// @ts-expect-error an unknown column
table.scan({ select: ['nope'] })

interface Event { id: bigint; note: string | null }
const typed = await catalog.loadTable<Event>('db.events')
typeOf(await typed.scan().toArray()).is<Event[]>(true)
await typed.append({ id: 1n })
const untyped = await catalog.loadTable('db.events')
typeOf((await untyped.scan({ select: ['any'] }).toArray())[0]!.any).is<unknown>(true)
await untyped.append(await typed.scan().toArray())
await catalog.close()
`

const CHANGING_PROGRAM = `${PRELUDE}
const loose = await catalog.createTable('db.loose', { schema: { id: 'long', n: 'int' } })
await loose.append([{ id: 1, n: 2n }, {}])
await loose.append({ id: 1 })
await loose.append([{ id: 1, added: true }], { mergeSchema: true })
// @ts-expect-error a table whose columns are all optional still checks them
await loose.append([{ id: 'abc' }])
// @ts-expect-error numbers are not rows
await loose.append([1, 2, 3])
// @ts-expect-error nor is text
await loose.append('hello')
const anyTables: import('firnlake').Table[] = [loose]
const table = await catalog.createTable('db.t', {
  schema: { id: 'long not null', n: 'int not null', ts: 'timestamp', geo: { struct: { lat: 'double' } } },
})
typeOf((await table.delete(sql\`id = \${1}\`)).deletedRows).is<number>(true)
// @ts-expect-error no condition
await table.delete()

await table.update({ set: { id: 1, n: sql\`n + 1\`, ts: null, 'geo.lat': 1 }, where: 'id = 1' })
// @ts-expect-error the wrong type
await table.update({ set: { n: 'n + 1' } })
// @ts-expect-error a required column is null
await table.update({ set: { n: null } })
// @ts-expect-error an unknown column
await table.update({ set: { nope: 1 } })
// @ts-expect-error a field of an unknown column
await table.update({ set: { 'nope.lat': 1 } })

await table.upsert([{ id: 1, ts: '2024-03-10' }], { on: ['id', 'geo.lat'] })
await table.upsert(table.scan(), { on: ['id'] })
await table.upsert(await table.scan().toArrow(), { on: ['id'] })
await table.upsert(await table.scan().toArray(), { on: ['id'] })
// @ts-expect-error an unknown key
await table.upsert([{ id: 1 }], { on: ['nope'] })
// @ts-expect-error the wrong type
await table.upsert([{ id: 1, n: '1' }], { on: ['id'] })
// @ts-expect-error an unknown column
await table.upsert([{ id: 1, nope: 1 }], { on: ['id'] })
// @ts-expect-error a required column is null
await table.upsert([{ id: 1, n: null }], { on: ['id'] })

interface Feed { id: bigint; op: string }
declare const feed: Feed[]
await table.merge(feed, {
  on: ['id'],
  whenMatched: [{ where: "op = 'delete'", delete: true }, { update: { n: sql\`target.n + 1\` } }],
  whenNotMatched: { insert: '*' },
  whenNotMatchedBySource: { update: { n: 0 } },
})
// @ts-expect-error two actions
await table.merge(feed, { whenMatched: { update: '*', delete: true } })
// @ts-expect-error there is no source row to copy
await table.merge(feed, { whenNotMatchedBySource: { update: '*' } })
// @ts-expect-error the wrong type
await table.merge(feed, { whenNotMatched: { insert: { n: true } } })

await table.overwrite([{ id: 1, n: 1 }], { where: 'id = 1' })
// @ts-expect-error a required column is missing
await table.overwrite([{ id: 1 }])
// @ts-expect-error a required column is missing
await table.replacePartitions([{ id: 1 }])

typeOf(await table.transaction(async (draft) => (await draft.scan().toArray())[0]!.n)).is<number>(true)
await catalog.transaction([table, 'db.other'], async (draft, other) => {
  // @ts-expect-error the wrong type
  await draft.update({ set: { n: '1' } })
  await other.update({ set: { anything: '1' } })
  await other.upsert(feed, { on: ['anything'] })
})

for await (const { type, snapshotId, row } of table.changes({ select: ['ts'], timestamps: 'string' })) {
  typeOf(type).is<'insert' | 'delete'>(true)
  typeOf(snapshotId).is<bigint | null>(true)
  typeOf(row.ts).is<string | null>(true)
  // @ts-expect-error not selected
  row.id
}
for await (const { changes } of table.follow({ from: '1' })) {
  typeOf((await changes.toArray())[0]!.row.ts).is<Date | null>(true)
}
// @ts-expect-error changes have no metadata columns
table.changes({ select: ['_pos'] })
// @ts-expect-error a follower has no end
table.follow({ to: 1n })
`

test.each([
  ['appends and scans', PROGRAM],
  ['changes rows', CHANGING_PROGRAM],
])("a user's program that %s gets row types from the built package", (_, program) => {
  const folder = tempFolder()
  mkdirSync(join(folder, 'node_modules'))
  symlinkSync(ROOT, join(folder, 'node_modules/firnlake'))
  writeFileSync(join(folder, 'program.mts'), program)
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    target: 'ES2023',
    module: 'NodeNext',
    types: [],
  }
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions, files: ['program.mts'] }))
  const { status, stdout } = spawnSync(join(ROOT, 'node_modules/.bin/tsc'), [], {
    cwd: folder,
    encoding: 'utf8',
  })
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' })
})
