import { beforeAll, describe, expect, test } from 'vitest'
import { pyiceberg } from './support/pyiceberg.js'
import { readIds, readRows, sharedWarehouse } from './support/warehouse.js'

const { folder, open } = sharedWarehouse()

beforeAll(() =>
  pyiceberg(
    folder,
    `
    from decimal import Decimal
    from pyiceberg.table.sorting import NullOrder
    from pyiceberg.transforms import IdentityTransform
    from pyiceberg.types import DecimalType, DoubleType, IntegerType, LongType, StringType
    catalog.create_namespace("db")
    point = pa.struct([("x", pa.int32()), ("y", pa.int32())])
    schema = pa.schema([
        ("id", pa.int32()), ("n", pa.int32()), ("f", pa.float32()), ("d", pa.decimal128(4, 2)),
        pa.field("a", pa.string(), nullable=False), ("gone", pa.string()), ("geo", point), ("path", pa.list_(point)),
    ])
    for name, version in args.items():
        table = catalog.create_table(f"db.{name}", schema, properties={"format-version": str(version)})
        table.update_spec().add_identity("n").commit()
        first = append(table, [{
            "id": 1, "n": -1, "f": 1.5, "d": Decimal("1.25"), "a": "a", "gone": "old",
            "geo": {"x": 1, "y": 2}, "path": [{"x": 3, "y": 4}],
        }])
        table.manage_snapshots().create_tag(int(first), "first", max_ref_age_ms=10**12).commit()
        with table.update_schema() as update:
            update.make_column_optional("a").update_column("a", doc="Who")
            update.update_column("n", LongType()).update_column("f", DoubleType()).update_column("d", DecimalType(20, 2))
            update.delete_column("gone").delete_column(("geo", "y")).delete_column(("path", "element", "y"))
        with table.update_schema() as update:
            update.rename_column("a", "name").rename_column(("geo", "x"), "east")
            update.add_column("gone", IntegerType()).add_column(("path", "label"), StringType())
        table.update_schema().move_first("name").commit()
        table.update_spec().remove_field("n").add_identity("name").commit()
        table.update_sort_order().desc("id", IdentityTransform(), NullOrder.NULLS_LAST).commit()
        table.transaction().upgrade_table_version(2).set_properties(owner="them").commit_transaction()
        second = append(table, [{"id": 2, "n": 2**40, "name": "b", "gone": 7, "path": [{"label": "l"}]}])
        table.manage_snapshots().create_branch(int(second), "audit").commit()
        table.manage_snapshots().create_branch(int(second), "kept", min_snapshots_to_keep=2).commit()
        table.append(pa.Table.from_pylist([{"id": 3}], schema=table.schema().as_arrow()), branch="audit")`,
    { v1: 1, v2: 2, written: 1 },
  ),
)

describe.each([1, 2])('a table that PyIceberg evolved from format version %d', (version) => {
  const load = async () => (await open()).loadTable(`db.v${version}`)

  test('gives its rows, now and at its tag', async () => {
    const table = await load()
    expect(await readRows(table)).toEqual([
      {
        name: 'a',
        id: 1,
        n: -1n,
        f: 1.5,
        d: '1.25',
        geo: { east: 1 },
        path: [{ x: 3, label: null }],
        gone: null,
      },
      {
        name: 'b',
        id: 2,
        n: 2n ** 40n,
        f: null,
        d: null,
        geo: null,
        path: [{ x: null, label: 'l' }],
        gone: 7,
      },
    ])
    expect(await readRows(table, { ref: 'first', where: "a = 'a' AND n = -1" })).toEqual([
      { id: 1, n: -1, f: 1.5, d: '1.25', a: 'a', gone: 'old', geo: { x: 1, y: 2 }, path: [{ x: 3, y: 4 }] },
    ])
    for (const where of ['n = -1', 'f = 1.5', 'd = 1.25', "name = 'a'", 'gone IS NULL'])
      expect(await readIds(table, { where }), where).toEqual([1])
  })

  test('shows its definition and refs', async () => {
    const table = await load()
    const { schema, partitionBy, ...description } = await table.describe()
    expect(schema.fields[0]).toEqual({ id: 5, name: 'name', required: false, type: 'string', doc: 'Who' })
    expect(partitionBy).toEqual(version === 1 ? ['void(n)', 'name'] : ['name'])
    expect(description).toMatchObject({
      formatVersion: 2,
      sortBy: ['id desc nulls last'],
      properties: { owner: 'them' },
    })
    expect(await table.inspect.refs()).toMatchObject([
      { name: 'audit', type: 'branch' },
      { name: 'first', type: 'tag', maxRefAgeMs: 1e12 },
      { name: 'kept', type: 'branch', minSnapshotsToKeep: 2 },
      { name: 'main' },
    ])
  })
})

test('we publish its branch and evolve the table further, and PyIceberg reads that', async () => {
  const table = await (await open()).loadTable('db.written')
  await table.fastForward('main', 'audit')
  await table.addPartitionField('n')
  await table.append([{ id: 4, n: 5, late: 'x' }], { mergeSchema: true })
  const code = 'return rows(catalog.load_table("db.written").scan(selected_fields=("id", "late")))'
  expect(await pyiceberg(folder, code)).toEqual(
    [null, null, null, 'x'].map((late, index) => ({ id: index + 1, late })),
  )
})
