import { readDeletionVector } from '@firnlake/data/puffin/deletion-vector'
import { checkContentFile } from '@firnlake/data/read/check-file'
import { describeFiles, withRecordCounts } from '@firnlake/delta/files/data-files'
import { readCheckpoint } from '@firnlake/delta/log/checkpoint-reader'
import { readCommit } from '@firnlake/delta/log/commit-file'
import type { DeltaLog } from '@firnlake/delta/log/delta-log'
import { historyId, historyPath, type KeptVersion, thinnedBefore } from '@firnlake/delta/log/kept-history'
import { readSegment } from '@firnlake/delta/log/kept-segment'
import type { DeltaState } from '@firnlake/delta/log/state'
import { logGap, logPath, oldestVersion, versionPath } from '@firnlake/delta/protocol/log-files'
import { definitionOf } from '@firnlake/delta/table/definition'
import { ticker } from '@firnlake/model/arguments/progress'
import { throwIfAborted } from '@firnlake/model/errors'
import {
  problemOf,
  type VerifyOptions,
  type VerifyProblem,
  type VerifyResult,
} from '../adapter/verification.js'

/**
 * Checks that the log and the kept versions are whole, and that the latest version's files agree with it. Earlier versions' files are
 * not checked: the log does not say which of them other engines have rightly vacuumed.
 */
export async function verifyTable(
  log: DeltaLog,
  pinned: DeltaState | undefined,
  options: VerifyOptions,
): Promise<VerifyResult> {
  const listing = await log.refreshListing()
  const problems: VerifyProblem[] = []
  const check = async (
    file: string,
    run: () => Promise<unknown>,
    isExcused: () => Promise<boolean>,
  ): Promise<void> => {
    throwIfAborted(options.signal)
    await run().catch(async (error) => {
      const problem = problemOf(error, file)
      if (!(await isExcused()) && !problems.some(({ message }) => message === problem.message))
        problems.push(problem)
    })
  }
  const wasCleaned = (version: number) => async () => version < oldestVersion(await log.refreshListing())
  const wasDeleted = (file: string) => async () =>
    !(await log.refreshListing()).checkpoints.some(({ files }) => files[0] === file)

  const first = oldestVersion(listing)
  const tick = ticker(options, 'checking', listing.latest - first + 1)
  for (let version = first; version <= listing.latest; version++) {
    const read = async (): Promise<void> => {
      const mayLack = version === first && listing.checkpoints[0]?.version === first
      if (!(await readCommit(log, version)) && !mayLack) throw logGap(log, version)
    }
    await check(versionPath(log, version), read, wasCleaned(version))
    tick()
  }
  for (const checkpoint of listing.checkpoints)
    await check(checkpoint.files[0]!, () => readCheckpoint(log, checkpoint), wasDeleted(checkpoint.files[0]!))

  const never = async (): Promise<boolean> => false
  await check(logPath(log), () => log.reload(), never)

  // The log of a table whose kept versions have all expired starts after its horizon.
  log.kept.clear()
  const latest = await log.latest().catch(() => undefined)
  const id = latest && first <= thinnedBefore(latest) ? historyId(latest) : undefined
  const wasSuperseded = async (): Promise<boolean> => historyId(await log.latest()) !== id
  let kept: readonly KeptVersion[] = []
  if (id !== undefined) {
    const index = historyPath(log, id, 'index')
    const read = async (): Promise<void> => {
      await log.storage.stat(index)
      kept = (await log.kept.historyAt(latest!))?.versions ?? []
    }
    await check(index, read, wasSuperseded)
    for (const segment of new Set(kept.map((each) => each.segment)))
      await check(historyPath(log, segment, 'segment'), () => readSegment(log, segment), wasSuperseded)
  }

  let checkedFiles = 0
  const checkFiles = async (): Promise<void> => {
    const state = pinned ?? (await log.latest())
    for (const each of await describeFiles(log, definitionOf(log, state), state.files().live.values())) {
      const run = async (): Promise<void> => {
        const [{ file, vector } = each] = await withRecordCounts(log, [each])
        await checkContentFile(log.storage, file, options.deep === true)
        if (vector) await readDeletionVector(log.storage, vector)
      }
      checkedFiles += each.vector ? 2 : 1
      await check(each.file.path, run, async () => !(await log.latest()).has(each.add))
    }
  }
  await check(logPath(log), checkFiles, never)
  return {
    ok: problems.length === 0,
    problems,
    checkedSnapshots: kept.length + listing.latest - first + 1,
    checkedFiles,
  }
}
