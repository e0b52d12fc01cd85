import { FirnlakeError } from '@firnlake/model/errors'
import { schemeOf, withoutSecrets } from '@firnlake/model/storage/location'

/** Whether a location is on a server or in an object store. */
export function isRemote(location: string): boolean {
  return !['file', 'sqlite'].includes(schemeOf(location) ?? 'file')
}

/** Refuses any catalog but a SQLite one. `done` is the verb for the message, such as `backed up`. */
export function requireCatalogFile(done: string, location: string, remedy: string): void {
  if (!isRemote(location)) return
  throw new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `Only a local warehouse with a SQLite catalog can be ${done}, which ${withoutSecrets(location)} is not. ${remedy}`,
  )
}
