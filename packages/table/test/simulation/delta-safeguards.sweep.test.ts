// As in teeth.test.ts, each case takes one safeguard out of the product and expects some seed to notice.

import { undisturbed } from '@firnlake/delta/commit/conflicts'
import { retainedFiles, vacuumedBefore } from '@firnlake/delta/commit/retention'
import { writeCheckpoint } from '@firnlake/delta/log/checkpoint-writer'
import { expectToBreak, runSeeds } from '@firnlake/testkit/simulation/expect-to-break'
import { Disk } from '@firnlake/testkit/simulation/world/disk'
import { afterEach, expect, test, vi } from 'vitest'

vi.mock('@firnlake/delta/commit/conflicts', { spy: true })
vi.mock('@firnlake/delta/commit/retention', { spy: true })
vi.mock('@firnlake/delta/log/checkpoint-writer', { spy: true })

const retention = await vi.importActual('@firnlake/delta/commit/retention')
const checkpoints = await vi.importActual('@firnlake/delta/log/checkpoint-writer')
const { flush, publish } = Disk.prototype

afterEach(() => {
  vi.resetAllMocks()
  vi.restoreAllMocks()
})

test.each([
  ['drafts', /\.tmp$/],
  ['published commits', /\.json$/],
  ['deletion vectors', /\.bin$/],
])('it fails if only %s are not flushed', async (_files, skipped) => {
  vi.spyOn(Disk.prototype, 'flush').mockImplementation(function (locations) {
    const others = locations.filter((location) => !skipped.test(location))
    flush.call(this, others)
  })
  await expectToBreak('delta')
})

test('it fails if a commit can replace another', async () => {
  vi.spyOn(Disk.prototype, 'publish').mockImplementation(function (draft, location, options) {
    return publish.call(this, draft, location, { ...options, replace: true })
  })
  await expectToBreak('delta', /builds on the one before it/)
})

test('it fails without the check for conflicts', async () => {
  vi.mocked(undisturbed).mockReturnValue(async () => undefined)
  await expectToBreak('delta', /serial replay|full replay/)
})

test('it fails if a checkpoint forgets the versions of idempotent writes', async () => {
  vi.mocked(writeCheckpoint).mockImplementation((log, state) => {
    const txns = new Map([...state.txns].filter(([appId]) => appId !== 'loader'))
    return checkpoints.writeCheckpoint(log, { ...state, txns, files: () => state.files() })
  })
  await expectToBreak('delta', /checkpoint equals a full replay|idempotent write lands once/)
})

test('it fails if a vacuum keeps only the files of the latest version', async () => {
  vi.mocked(retainedFiles).mockImplementation((log, latest) =>
    retention.retainedFiles(log, latest, { cutoffMs: Infinity, oldestKept: latest.version }),
  )
  await expectToBreak('delta', /a retained version needs/)
})

test('it fails if a restore does not heed a vacuum that is under way', async () => {
  vi.mocked(vacuumedBefore).mockReturnValue(0)
  await expectToBreak('delta', /a retained version needs|needs a file that was deleted/, {
    plot: 'rush',
    faults: ['slow delete'],
  })
})

test('it passes with every safeguard back in place', async () => {
  await expect(runSeeds('delta', 2)).resolves.toBeUndefined()
})
