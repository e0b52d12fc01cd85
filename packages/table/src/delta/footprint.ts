import { pathsOf, vacuumedBefore } from '@firnlake/delta/commit/retention'
import { commitTimes } from '@firnlake/delta/log/commit-times'
import { readCommits } from '@firnlake/delta/log/replay'
import { logPath, oldestVersion } from '@firnlake/delta/protocol/log-files'
import { deltaSettings } from '@firnlake/delta/table/settings'
import { mapInSteps } from '@firnlake/model/concurrency'
import { throwIfAborted } from '@firnlake/model/errors'
import { canonicalLocation, isWithin } from '@firnlake/model/storage/location'
import type { Footprint } from '../adapter/footprint.js'
import { type MaintenanceOptions, ticker } from '../arguments/progress.js'
import { type FileKind, FolderListing } from '../clean-up/bytes-on-disk.js'
import type { DeltaAdapter } from './delta-adapter.js'
import { foldersOf } from './vacuum.js'

/** Lists a Delta table's folder, and reads the commits in its log. */
export async function deltaFootprint(
  { log, operations }: DeltaAdapter,
  options: MaintenanceOptions,
): Promise<Footprint> {
  const listing = await FolderListing.of(log.storage, foldersOf(log, await operations.current()))
  // Read after the listing, so that a file committed meanwhile is no orphan.
  const state = await operations.current()
  const { live, tombstones } = state.files()
  const kinds = new Map<string, FileKind>()
  await mapInSteps([...tombstones.values()], (remove) => {
    for (const path of pathsOf(log, remove)) kinds.set(canonicalLocation(path), 'history')
  })
  const livePaths = await mapInSteps([...live.values()], (add) => pathsOf(log, add))
  const missingFiles = new Set<string>()
  for (const paths of livePaths) {
    for (const [index, path] of paths.entries()) {
      kinds.set(canonicalLocation(path), index === 0 ? 'data' : 'deletes')
      if ((await listing.sizeOf(path)) === undefined) missingFiles.add(path)
    }
  }

  const logListing = await log.refreshListing()
  const checkpoints = logListing.checkpoints.filter(({ version }) => version <= state.version)
  let oldest = Math.min(oldestVersion(logListing), state.version)
  const tick = ticker(options, 'reading snapshots', state.version - oldest)
  for await (const [version, commit] of readCommits(log, oldest + 1, state.version)) {
    throwIfAborted(options.signal)
    // After a gap in the log, only a checkpoint can be read.
    if (!commit) oldest = checkpoints.find((each) => each.version >= version)?.version ?? state.version
    for (const path of commit?.removes.flatMap((remove) => pathsOf(log, remove)) ?? []) {
      const location = canonicalLocation(path)
      if (!kinds.has(location)) kinds.set(location, 'history')
      if (kinds.get(location) !== 'history') continue
      // A restore refuses the files that a vacuum has announced, even if they are still there.
      const isLost = version <= vacuumedBefore(state) || (await listing.sizeOf(path)) === undefined
      if (isLost) oldest = Math.max(oldest, version)
    }
    tick()
  }

  const times = await commitTimes(log)
  const versions = times.versions.filter((version) => version <= state.version)
  const first = missingFiles.size > 0 ? undefined : versions.find((version) => version >= oldest)
  const commitsSinceCheckpoint = state.version - (checkpoints.at(-1)?.version ?? 0)
  const isDue = commitsSinceCheckpoint >= deltaSettings.checkpointInterval(state.metadata.configuration)
  const logFolder = logPath(log)
  return {
    bytes: await listing.bytes(
      (location) => kinds.get(location) ?? (isWithin(location, logFolder) ? 'metadata' : undefined),
      operations.pinned && versions.length > 0 ? await times.timeOf(versions.at(-1)!) : undefined,
    ),
    metadata: { commits: versions.length, commitsSinceCheckpoint },
    restorable:
      first === undefined
        ? null
        : { since: new Date(await times.timeOf(first)), snapshotId: null, version: first, isThinned: false },
    missingFiles: [...missingFiles],
    undone: { commitsToCheckpoint: isDue ? commitsSinceCheckpoint : 0 },
  }
}
