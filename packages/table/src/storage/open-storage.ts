import { LocalStorage } from '@firnlake/model/storage/local-storage'
import { isS3Location, localPath } from '@firnlake/model/storage/location'
import { routedStorage } from '@firnlake/model/storage/routed-storage'
import type { Storage } from '@firnlake/model/storage/storage'
import { addressOf } from '@firnlake/object-store/s3/address'
import { S3Storage } from '@firnlake/object-store/s3/s3-storage'
import type { S3Options } from '@firnlake/object-store/s3/settings'

/** How to reach files. */
interface StorageOptions extends S3Options {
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
