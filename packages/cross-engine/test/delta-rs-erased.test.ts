import { join } from 'node:path'
import { expect, test } from 'vitest'
import { deltaRs } from './support/delta-rs.js'
import { sharedWarehouse } from './support/warehouse.js'

const { folder } = sharedWarehouse()
const ERASE = `
  const { openTable } = await import(${JSON.stringify(new URL('../../firnlake/dist/index.js', import.meta.url).href)})
  await (await openTable(process.argv[1])).erase('user_id = 918273645')`

test.each([[[]], [['user_id']]])(
  'delta-rs reads the table that it wrote after an erasure, partitioned by %j',
  async (partitionBy) => {
    const seen = await deltaRs(
      join(folder, `by-${partitionBy}`),
      `
    import datetime, os, pathlib, subprocess, pyarrow, pyarrow.parquet
    SECRET = 918273645
    for ids in [[1, 2, 3], [4, 5, 6]]:
        people = pyarrow.table({"id": ids, "user_id": [SECRET if id % 3 == 0 else 1 for id in ids]})
        write(folder, people, mode="append", partition_by=args["partitionBy"] or None)
    cached = DeltaTable(folder)
    cached.create_checkpoint()
    cached.generate()
    cached.delete(f"user_id = {SECRET} AND id = 3")
    cached.delete("id = 4")
    first_ms = os.stat(f"{folder}/_delta_log/{1:020}.json").st_mtime_ns // 10**6

    def traces():
        text = lambda path: str(pyarrow.parquet.ParquetFile(path).read().to_pylist()) if path.suffix == ".parquet" else path.read_text()
        return [str(path) for path in pathlib.Path(folder).rglob("*") if str(SECRET) in str(path) + (text(path) if path.is_file() else "")]

    had_traces = len(traces()) > 0
    subprocess.run([args["node"], "--input-type=module", "-e", args["erase"], folder], check=True)
    ids = lambda table: sorted(query(table)["id"].to_pylist())
    by_time = DeltaTable(folder)
    by_time.load_as_version(datetime.datetime.fromtimestamp((first_ms + 1) / 1000, datetime.timezone.utc))
    cached.update_incremental()
    found = {"versions": [ids(DeltaTable(folder, version)) for version in range(6)], "cached": ids(cached), "byTime": by_time.version()}
    cached.optimize.compact()
    cached.create_checkpoint()
    return {**found, "hadTraces": had_traces, "traces": traces(), "last": ids(DeltaTable(folder))}`,
      { partitionBy, node: process.execPath, erase: ERASE },
    )
    const present = [1, 2, 5]
    expect(seen).toEqual({
      versions: [[1, 2], [1, 2, 4, 5], [1, 2, 4, 5], present, present, present],
      cached: present,
      byTime: 1,
      hadTraces: true,
      traces: [],
      last: present,
    })
  },
)

test('an erasure does not hide from delta-rs that an earlier commit removed its files', async () => {
  const seen = await deltaRs(
    join(folder, 'overtaken'),
    `
    import subprocess, pyarrow
    for ids in [[1, 2], [3, 4]]:
        write(folder, pyarrow.table({"id": ids, "day": [1, 1], "user_id": [1, 918273645]}), mode="append", partition_by=["day"])
    stale = DeltaTable(folder)
    DeltaTable(folder).delete("id = 1 OR id = 3")
    subprocess.run([args["node"], "--input-type=module", "-e", args["erase"], folder], check=True)
    try:
        stale.delete("day = 1")
    except Exception as error:
        return type(error).__name__
    return "committed"`,
    { node: process.execPath, erase: ERASE },
  )
  expect(seen).toBe('CommitFailedError')
})
