// A simulation that passes proves little unless it would fail. Each case takes one safeguard out of the
// product, from the outside, and expects some seed to notice.

import { swapMetadataPointer } from '@firnlake/catalog/sql/commit/swap-metadata-pointer'
import { writeWithReceipt } from '@firnlake/catalog/sql/database/receipts'
import { StagedFiles } from '@firnlake/format'
import { NO_CHANGE } from '@firnlake/format/update/operation'
import { requireUndisturbed } from '@firnlake/planner/conflicts/detect-conflicts'
import { expectToBreak, runSeeds } from '@firnlake/testkit/simulation/expect-to-break'
import { Disk } from '@firnlake/testkit/simulation/world/disk'
import { afterEach, expect, test, vi } from 'vitest'
import { unneeded } from '../../src/clean-up/delete-unneeded-files.js'

vi.mock('@firnlake/catalog/sql/commit/swap-metadata-pointer', { spy: true })
vi.mock('@firnlake/catalog/sql/database/receipts', { spy: true })
vi.mock('@firnlake/planner/conflicts/detect-conflicts', { spy: true })
vi.mock('../../src/clean-up/delete-unneeded-files.js', { spy: true })

const swaps = await vi.importActual('@firnlake/catalog/sql/commit/swap-metadata-pointer')
const receipts = await vi.importActual('@firnlake/catalog/sql/database/receipts')
const conflicts = await vi.importActual('@firnlake/planner/conflicts/detect-conflicts')

afterEach(() => {
  vi.resetAllMocks()
  vi.restoreAllMocks()
})

test('it fails if nothing is flushed', async () => {
  vi.spyOn(StagedFiles, 'flush').mockResolvedValue(undefined)
  await expectToBreak('iceberg')
})

test.each([
  ['data files', /\.parquet$/],
  ['deletion vectors', /\.puffin$/],
  ['manifests', /-m\d+\.avro$/],
  ['manifest lists', /\/snap-[^/]*$/],
  ['metadata files', /\.metadata\.json$/],
])('it fails if only %s are not flushed', async (_files, skipped) => {
  const { flush } = Disk.prototype
  vi.spyOn(Disk.prototype, 'flush').mockImplementation(function (locations) {
    const others = locations.filter((location) => !skipped.test(location))
    flush.call(this, others)
  })
  await expectToBreak('iceberg')
})

test('it fails without the check for conflicts', async () => {
  vi.mocked(requireUndisturbed).mockReturnValue({ plan: async () => NO_CHANGE })
  await expectToBreak('iceberg')
})

test.each([
  ['files that were removed or deleted from', { files: [] }],
  ['rows that were added', { isRelevant: undefined }],
])('it fails if the check for conflicts overlooks %s', async (_what, blindSpot) => {
  vi.mocked(requireUndisturbed).mockImplementation((storage, read, branch, dependency) =>
    conflicts.requireUndisturbed(storage, read, branch, { ...dependency, ...blindSpot }),
  )
  await expectToBreak('iceberg')
})

test('it fails if the swap does not compare', async () => {
  vi.mocked(swapMetadataPointer).mockImplementation(async (sql, pointers, key, _from, to) =>
    swaps.swapMetadataPointer(sql, pointers, key, await pointers.location(sql, key), to),
  )
  await expectToBreak('iceberg')
})

test('it fails if an error from the commit is believed without looking for its receipt', async () => {
  vi.mocked(writeWithReceipt).mockImplementation(async ({ database }, _token, work, options) => ({
    kind: 'committed',
    result: await database.write(work, options),
  }))
  await expectToBreak('iceberg')
})

test.each([
  ['a lost race', 'fenced'],
  ['success', 'committed'],
])('it fails if an unknown outcome is taken for %s', async (_what, kind) => {
  vi.mocked(writeWithReceipt).mockImplementation(async (...values) => {
    const outcome = await receipts.writeWithReceipt(...values)
    return outcome.kind === 'unknown' ? { ...outcome, kind, result: [] } : outcome
  })
  await expectToBreak('iceberg')
})

test('it fails if clean-up does not ask which files are needed', async () => {
  vi.mocked(unneeded).mockImplementation((candidates) => [...candidates])
  await expectToBreak('iceberg')
})

test('it passes with every safeguard back in place', async () => {
  await expect(runSeeds('iceberg', 5)).resolves.toBeUndefined()
})
