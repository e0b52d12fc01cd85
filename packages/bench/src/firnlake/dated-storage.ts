import { statSync, utimesSync } from 'node:fs'
import { type FileWriter, LocalStorage, type Storage } from '@firnlake/format'
import type { SkippingClock } from './skipping-clock.js'

/**
 * Local files, flushed as usual, but dated by a clock of ours. With their real dates, clean-up would misjudge their age.
 * `onWrite` hears of each file and its size so far.
 */
export function datedStorage(clock: SkippingClock, onWrite: (path: string, bytes: number) => void): Storage {
  const local = new LocalStorage()
  const dated = async (location: string, write: Promise<void>): Promise<void> => {
    await clock.during(write)
    const path = local.pathOnDisk(location)
    // Half a millisecond more, since the seconds are a float and may round down.
    const seconds = (clock.now() + 0.5) / 1000
    utimesSync(path, seconds, seconds)
    onWrite(path, statSync(path).size)
  }
  return {
    write: (location, chunks) => dated(location, local.write(location, chunks)),
    create(location): FileWriter {
      const file = local.create(location)
      return {
        append: (chunks) => dated(location, file.append(chunks)),
        close: () => dated(location, file.close()),
      }
    },
    read: (...call) => clock.during(local.read(...call)),
    stat: (...call) => clock.during(local.stat(...call)),
    list: (...call) => clock.during(local.list(...call)),
    walk: (...call) => clock.during(local.walk(...call)),
    flush: (...call) => clock.during(local.flush(...call)),
    publish: (...call) => clock.during(local.publish(...call)),
    link: (...call) => clock.during(local.link(...call)),
    delete: (...call) => clock.during(local.delete(...call)),
    deleteEmptyFolders: (...call) => clock.during(local.deleteEmptyFolders(...call)),
    pathOnDisk: (location) => local.pathOnDisk(location),
  }
}
