export { addressOf, isS3Location } from './address.js'
export { S3Storage } from './s3-storage.js'
export type { S3Options } from './settings.js'
