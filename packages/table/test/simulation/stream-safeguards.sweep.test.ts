// Each case takes one safeguard out of a writer or its upkeep, and expects some seed of the plot `stream` to notice.

import { consumerHolds } from '@firnlake/delta/commit/consumers'
import { DeltaState } from '@firnlake/delta/log/state'
import { isChosenChange } from '@firnlake/delta/upkeep/choose-versions'
import { keptSnapshots, WRITER_MEMBER } from '@firnlake/format/metadata/thinned-history'
import { settings } from '@firnlake/model/properties/table-properties'
import { unreadSnapshots } from '@firnlake/planner/consumers/unread-snapshots'
import { UNDO } from '@firnlake/testkit/simulation/checks/undo'
import { expectToBreak } from '@firnlake/testkit/simulation/expect-to-break'
import { GRACE, HOLD } from '@firnlake/testkit/simulation/stream/outcomes'
import { ONCE } from '@firnlake/testkit/simulation/stream/timeline'
import { afterEach, describe, test, vi } from 'vitest'
import { txnVersionOn } from '../../src/iceberg/txn-versions.js'

vi.mock('@firnlake/delta/commit/consumers', { spy: true })
vi.mock('@firnlake/delta/upkeep/choose-versions', { spy: true })
vi.mock('@firnlake/format/metadata/thinned-history', { spy: true })
vi.mock('@firnlake/planner/consumers/unread-snapshots', { spy: true })
vi.mock('../../src/iceberg/txn-versions.js', { spy: true })

const history = await vi.importActual('@firnlake/format/metadata/thinned-history')
const versions = await vi.importActual('../../src/iceberg/txn-versions.js')
const { txnVersion } = DeltaState.prototype

afterEach(() => {
  vi.resetAllMocks()
  vi.restoreAllMocks()
})

describe.each(['iceberg', 'delta'])('on %s', (format) => {
  /** A run is long, so each case leaves out the roles that it does not need. */
  const expectBroken = (promise, script, turns) =>
    expectToBreak(format, promise, {
      plot: 'stream',
      faults: [],
      script: {
        ...{ spells: 2, writers: ['appender'], pauseMs: 12 * 60_000, isLeftAlone: false, ...script },
        turns: { appender: 50, curator: 0, reader: 0, consumer: 0, ...turns },
      },
    })

  test('it fails if thinning takes the version before a commit that is not a writer’s', async () => {
    vi.mocked(isChosenChange).mockReturnValue(false)
    vi.mocked(keptSnapshots).mockImplementation(async (table) => {
      const asWriters = (snapshot) => ({
        ...snapshot,
        summary: { ...snapshot.summary, [WRITER_MEMBER]: 'main' },
      })
      return new Map(Array.from(await history.keptSnapshots(table), ([id, each]) => [id, asWriters(each)]))
    })
    await expectBroken(UNDO, {}, { curator: 4 })
  })

  test('it fails without the grace period', async () => {
    vi.spyOn(settings, 'thinningGraceMs').mockReturnValue(0)
    await expectBroken(GRACE, { spells: 3, graceMs: 3_600_000 })
  })

  test('it fails if upkeep does not hold what a consumer has yet to read', async () => {
    vi.mocked(unreadSnapshots).mockResolvedValue([])
    vi.mocked(consumerHolds).mockResolvedValue([])
    await expectBroken(HOLD, { unmerged: 1000 }, { consumer: 1 })
  })

  test('it fails if a version that was written before is not skipped', async () => {
    vi.mocked(txnVersionOn).mockImplementation(async (...values) =>
      values.includes('loader') ? undefined : versions.txnVersionOn(...values),
    )
    vi.spyOn(DeltaState.prototype, 'txnVersion').mockImplementation(function (appId) {
      return appId === 'loader' ? undefined : txnVersion.call(this, appId)
    })
    await expectBroken(ONCE, { spells: 1, writers: ['loader'] }, { loader: 20 })
  })
})
