// Erases rows from a Delta table, and kills its own process just before it gives a log file its name for the nth time.

import { LocalStorage } from '@firnlake/format'
import { openTable } from '../../../firnlake/dist/index.js'

const [home, where, count] = process.argv.slice(2)
const { publish } = LocalStorage.prototype
let left = Number(count)

LocalStorage.prototype.publish = function (...request) {
  if (--left === 0) process.kill(process.pid, 'SIGKILL')
  return publish.apply(this, request)
}
await (await openTable(home)).erase(where)
