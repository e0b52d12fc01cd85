import { existsSync, mkdirSync, realpathSync, statfsSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { FirnlakeError, messageOf } from '@firnlake/model/errors'
import { localPath } from '@firnlake/model/storage/location'

/** The name of the catalog file in a warehouse folder. */
export const CATALOG_FILE = 'catalog.db'

/** Linux's numbers for file systems on which SQLite's locks and shared memory cannot be trusted. */
const NETWORK_FILE_SYSTEMS: ReadonlyMap<number, string> = new Map([
  [0x6969, 'NFS'],
  [0x517b, 'SMB'],
  [0xfe534d42, 'SMB'],
  [0xff534d42, 'CIFS'],
  [0x5346414f, 'AFS'],
  [0x00c36400, 'Ceph'],
  [0x0bd00bd0, 'Lustre'],
  [0x47504653, 'GPFS'],
])

/** The real path of the catalog file for a warehouse folder or a SQLite file. Makes its folder if asked. */
export function locateCatalogFile(location: string, create: boolean): string {
  const given = resolve(localPath(location.replace(/^sqlite:\/\/\//, '')))
  try {
    const status = statSync(given, { throwIfNoEntry: false })
    const isFile = status ? !status.isDirectory() : /\.(db|sqlite3?)$/i.test(given)
    const file = isFile ? given : join(given, CATALOG_FILE)
    const exists = existsSync(file)
    if (!exists && !create) {
      throw new FirnlakeError(
        'CATALOG_NOT_FOUND',
        `There is no catalog at ${file}. Check the location, or create a table there first.`,
        { file },
      )
    }
    if (!exists) mkdirSync(dirname(file), { recursive: true })
    const real = exists ? realpathSync(file) : join(realpathSync(dirname(file)), basename(file))
    requireLocalDisk(real)
    return real
  } catch (cause) {
    if (cause instanceof FirnlakeError) throw cause
    throw new FirnlakeError(
      'CATALOG_FAILED',
      `Could not open a catalog at ${given}: ${messageOf(cause)}. Check the path and its permissions.`,
      { file: given, cause },
    )
  }
}

function requireLocalDisk(file: string): void {
  const onLinux =
    process.platform === 'linux' && NETWORK_FILE_SYSTEMS.get(statfsSync(dirname(file)).type >>> 0)
  const kind = onLinux || (file.startsWith('\\\\') && 'a network share')
  if (!kind) return
  throw new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `The catalog ${file} is on ${kind}, where SQLite cannot lock safely. Keep the catalog file on a local disk and pass this folder as the "warehouse" option. Sharing between machines takes a PostgreSQL or REST catalog.`,
    { file },
  )
}
