import { expect, test } from 'vitest'
import { pyiceberg } from './support/pyiceberg.js'
import { MINUTE_MS, rowsAfter, tendedTable, WRITES_MEMBER } from './support/tended-table.js'
import { sharedWarehouse } from './support/warehouse.js'

const { folder } = sharedWarehouse()

test('PyIceberg reads a table, and each snapshot that it keeps, while a writer tends it', async () => {
  const { table, times, skip, writeUntil, writeDuring } = await tendedTable(folder, 'db.t', {
    'write.metadata.delete-after-commit.enabled': 'false',
  })
  // A reader that loaded the table just before a thinning still finds the files of what was thinned.
  const [{ metadataLocation }, last] = [await table.describe(), times.length - 1]
  skip(10 * MINUTE_MS)
  await writeUntil('thin')
  // The next write may overtake a compaction before a moment that is kept, but the last minutes are kept whole.
  await writeUntil('compact')
  const keptIds = (await table.history()).map(({ snapshotId }) => String(snapshotId))

  const { kept, thinned, byTime } = await writeDuring(
    pyiceberg(
      folder,
      `
      from pyiceberg.table import StaticTable
      table, earlier = catalog.load_table("db.t"), StaticTable.from_metadata(args["metadataLocation"])
      def read(table, snapshot):
          summary = snapshot.summary
          return {"writes": summary[args["member"]], "operation": summary.operation.value,
                  "deletes": summary["total-position-deletes"], "rows": rows(table.scan(snapshot_id=snapshot.snapshot_id))}
      found = [table.snapshot_as_of_timestamp(time) for time in args["times"]]
      return {
          "kept": [read(table, each) for each in table.snapshots() if str(each.snapshot_id) in args["keptIds"]] + [read(table, table.current_snapshot())],
          "thinned": [read(earlier, each) for each in earlier.snapshots() if not table.snapshot_by_id(each.snapshot_id)][::10],
          "byTime": [each and int(each.summary[args["member"]]) for each in found],
      }`,
      { metadataLocation, keptIds, member: WRITES_MEMBER, times: times.slice(1) },
    ),
  )

  for (const { writes, rows } of [...kept, ...thinned]) expect(rows).toEqual(rowsAfter(writes))
  expect(thinned.length).toBeGreaterThan(2)
  expect(kept.some(({ deletes }) => deletes > 0)).toBe(true)
  expect(kept.some(({ operation }) => operation === 'replace')).toBe(true)
  // A time gives its own snapshot, or none if it is before the end of the last thinned stretch.
  const first = byTime.findIndex((writes) => writes !== null)
  expect(first).toBeGreaterThan(last / 2)
  expect(byTime.slice(first)).toEqual(byTime.map((_, index) => index + 1).slice(first))
})
