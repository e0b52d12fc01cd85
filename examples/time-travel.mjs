// Reads the past, rolls a bad write back, and rolls forward again.
import assert from 'node:assert/strict'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { openCatalog } from 'firnlake'

const warehouse = await mkdtemp(join(tmpdir(), 'firnlake-'))
const catalog = await openCatalog(warehouse)
const readings = await catalog.createTable('lab.readings', { schema: { celsius: 'double' } })

async function expectReadings(label, options, expected) {
  const values = (await readings.scan(options).toArray()).map((row) => row.celsius)
  console.log(label.padEnd(28), values)
  assert.deepEqual(values, expected)
}

const good = await readings.append([{ celsius: 20.5 }, { celsius: 21 }])
const beforeTheMistake = new Date()
const bad = await readings.append([{ celsius: 451 }])

await expectReadings('Now', {}, [20.5, 21, 451])
await expectReadings('By snapshot id', { snapshotId: good.snapshotId }, [20.5, 21])
await expectReadings('By time', { asOf: beforeTheMistake }, [20.5, 21])

// A rollback only moves a pointer, so the snapshot that it leaves is still there.
const { previousSnapshotId } = await readings.rollbackToSnapshot(good.snapshotId)
await expectReadings('After the rollback', {}, [20.5, 21])
await expectReadings('The snapshot it left', { snapshotId: bad.snapshotId }, [20.5, 21, 451])

await readings.setCurrentSnapshot(previousSnapshotId)
await expectReadings('After rolling forward', {}, [20.5, 21, 451])

console.table(await readings.history(), ['snapshotId', 'timestamp', 'operation', 'isCurrent'])

await catalog.close()
await rm(warehouse, { recursive: true })
