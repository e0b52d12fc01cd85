// Plays a role of the plot `stream` on a real warehouse, until it is killed or its parent lets go.
import { subscribe } from 'node:diagnostics_channel'
import { writeFileSync } from 'node:fs'
import { openService, thinnedMarkIn } from './real-service.js'

const settings = JSON.parse(process.argv[2])
const service = await openService(settings)
subscribe('firnlake:upkeep', ({ table, counts }) => {
  if (table === 'db.x' && (counts.thinnedCommits || counts.thinnedVersions))
    writeFileSync(thinnedMarkIn(settings.folder), '')
})
// Upkeep may lose a race, and then tries again.
subscribe('firnlake:upkeep-error', () => undefined)
for (let isFirst = true; process.connected; isFirst = false) {
  await service.turn()
  if (isFirst) process.send('working')
  // Thinning spares what comes just before a commit that is not a writer's, so those must be few.
  await service.client.sleep(service.role === 'curator' ? 100_000 : 1000)
}
await service.client.close()
