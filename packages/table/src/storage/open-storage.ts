import { LocalStorage, type Storage } from '@firnlake/format'
import { localPath, routedStorage } from '@firnlake/format/internal'
import { addressOf, isS3Location, type S3Options, S3Storage } from '@firnlake/s3'

/** How to reach files. */
export interface StorageOptions extends S3Options {
  readonly durable?: boolean
}

/** Storage for every kind of location that we can reach. It holds nothing that has to be closed. */
export function openStorage({ properties, refresh, durable }: StorageOptions = {}): Storage {
  const local = new LocalStorage({ durable })
  const s3 = new S3Storage({ properties, refresh })
  return routedStorage((location) => (isS3Location(location) ? s3 : local))
}

/** Refuses a location that no storage could reach, without asking any server. */
export function checkLocation(location: string): void {
  if (isS3Location(location)) addressOf(location)
  else localPath(location)
}
