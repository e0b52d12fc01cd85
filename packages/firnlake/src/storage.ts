import type { Properties } from '@firnlake/catalog'
import { LocalStorage, type Storage } from '@firnlake/format'

/** How to reach files. */
export interface StorageOptions {
  /** Iceberg's `s3.*` properties. Others are ignored. */
  readonly properties?: Properties
  /** Gives the properties anew, when the credentials in them are about to expire. */
  readonly refresh?: () => Promise<Properties>
  readonly durable?: boolean
}

/** Storage for every kind of location that we can reach. */
export function openStorage({ durable }: StorageOptions = {}): Storage {
  return new LocalStorage({ durable })
}
