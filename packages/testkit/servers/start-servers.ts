import { startMinio } from './minio.js'
import { startPostgres } from './postgres.js'

/** Starts PostgreSQL and MinIO once for all the files of the behaviour suite. */
export default async function startServers(project) {
  const [postgres, minio] = await Promise.all([startPostgres(), startMinio()])
  project.provide('servers', {
    postgres: await postgres.newDatabase(),
    bucket: await minio.newBucket(),
    properties: minio.properties,
  })
  return () => Promise.all([postgres.stop(), minio.stop()])
}
