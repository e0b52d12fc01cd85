import { expect, test } from 'vitest'
import { deltaRs } from './support/delta-rs.js'
import { thinnedDeltaTable } from './support/thinned-delta.js'
import { range, readIds, sharedWarehouse } from './support/warehouse.js'

const catalog = await sharedWarehouse().open({ durable: false })

test('delta-rs reads what is left of a thinned log, and its clean-up spares the kept versions', async () => {
  const { table, home, beforeMistake, horizon, history } = await thinnedDeltaTable(catalog, 'db.thinned')
  expect(horizon).toBeGreaterThan(beforeMistake)
  const inLog = history.map(({ version }) => version).filter((version) => version >= horizon)
  const seen = await deltaRs(
    home,
    `
    ids = lambda version: sorted(query(DeltaTable(folder, version))["id"].to_pylist())
    try:
        thinned = ids(args["thinned"])
    except Exception:
        thinned = "refused"
    found = {"thinned": thinned, "ids": [ids(version) for version in args["inLog"]]}
    table = DeltaTable(folder)
    found["vacuumed"] = table.vacuum(dry_run=False, full=True)
    table.create_checkpoint()
    table.cleanup_metadata()
    write(folder, query(table, "select id + 1000 - id as id from t limit 1").cast(query(table).schema), mode="append")
    return found`,
    { inLog, thinned: beforeMistake },
  )
  const ours = []
  for (const version of inLog) ours.push(await readIds(table, { version }))
  expect(seen).toEqual({ thinned: 'refused', ids: ours, vacuumed: [] })
  expect(await readIds(table)).toEqual([...range(2, 160), 1000])
  expect((await table.verify()).problems).toEqual([])
  await table.restore({ version: beforeMistake })
  expect(await readIds(table)).toEqual(range(0, 10))
})
