// As in teeth.test.ts, each case takes one safeguard out of the product and expects some seed to notice.

import { retentionOf } from '@firnlake/delta/commit/retention'
import { correctTimes } from '@firnlake/format/update/correct-future-times'
import { NO_CHANGE } from '@firnlake/format/update/operation'
import { requireUnfenced } from '@firnlake/model/storage/vacuum-fence'
import { expireSnapshots } from '@firnlake/planner/expiry/expire-snapshots'
import { UNDO } from '@firnlake/testkit/simulation/checks/undo'
import { expectToBreak } from '@firnlake/testkit/simulation/expect-to-break'
import { DAY_MS } from '@firnlake/testkit/simulation/world/world'
import { afterEach, describe, test, vi } from 'vitest'
import { DeletionScope } from '../../src/clean-up/deletion-scope.js'
import { traceLineage } from '../../src/iceberg/metadata-lineage.js'

vi.mock('@firnlake/delta/commit/retention', { spy: true })
vi.mock('@firnlake/format/update/correct-future-times', { spy: true })
vi.mock('@firnlake/model/storage/vacuum-fence', { spy: true })
vi.mock('@firnlake/planner/expiry/expire-snapshots', { spy: true })
vi.mock('../../src/iceberg/metadata-lineage.js', { spy: true })

const retention = await vi.importActual('@firnlake/delta/commit/retention')
const expiry = await vi.importActual('@firnlake/planner/expiry/expire-snapshots')
const lineage = await vi.importActual('../../src/iceberg/metadata-lineage.js')

const WEEKS = { plot: 'weeks', faults: [] }

afterEach(() => {
  vi.resetAllMocks()
  vi.restoreAllMocks()
})

function shiftExpiry(shiftMs) {
  vi.mocked(expireSnapshots).mockImplementation((options, nowMs, onPlanned) =>
    expiry.expireSnapshots(options, nowMs + shiftMs, onPlanned),
  )
}

test('it fails if snapshots expire two days early', async () => {
  shiftExpiry(2 * DAY_MS)
  await expectToBreak('iceberg', UNDO, WEEKS)
})

test('it fails if a default vacuum takes Delta versions six days early', async () => {
  vi.mocked(retentionOf).mockImplementation((log, latest, cutoffMs, retainLast) => {
    const isDefault = cutoffMs < log.runtime.now() - 6 * DAY_MS
    return retention.retentionOf(log, latest, cutoffMs + (isDefault ? 6 * DAY_MS : 0), retainLast)
  })
  await expectToBreak('delta', UNDO, WEEKS)
})

test('it fails if snapshots never expire', async () => {
  shiftExpiry(-1000 * DAY_MS)
  await expectToBreak('iceberg', /snapshots end up expiring/)
})

test('it fails if the time of a clock that ran ahead is passed on', async () => {
  vi.mocked(correctTimes).mockResolvedValue(NO_CHANGE)
  await expectToBreak('iceberg', /a read as of|snapshots end up expiring/, {
    ...WEEKS,
    faults: ['clock far ahead'],
  })
})

test('it fails if clean-up overlooks the metadata files of another catalog', async () => {
  vi.mocked(traceLineage).mockImplementation(({ id, storage, runtime }, ...others) =>
    lineage.traceLineage({ id, storage: { ...storage, list: async () => [] }, runtime }, ...others),
  )
  await expectToBreak('iceberg', /spares the commits of one that moved on/)
})

describe.each(['iceberg', 'delta'])('on %s', (format) => {
  test('it fails if every file in the folder is taken for the table’s', async () => {
    vi.spyOn(DeletionScope.prototype, 'wrote').mockReturnValue(true)
    await expectToBreak(format, /no file that was not written for the table is deleted/)
  })

  test('it fails if what crashed writers left is taken for a user’s', async () => {
    vi.spyOn(DeletionScope.prototype, 'wrote').mockReturnValue(false)
    const leavesFiles = /clean-up ends up deleting every file|a purge deletes the table's data/
    await expectToBreak(format, leavesFiles, { plot: 'rush', faults: ['crash'] })
  })

  test('it fails if a write does not heed the fence of a forced vacuum', async () => {
    vi.mocked(requireUnfenced).mockResolvedValue(undefined)
    await expectToBreak(format, /./, { plot: 'rush', faults: ['stall'] })
  })
})
