import { writeDataFiles } from '@firnlake/data/write/table-writer'
import type { FileChanges } from '../adapter/table-adapter.js'
import { BadWrites, convertWrites, findBadWrites, type Screen } from './screen-writes.js'
import type { Write } from './write.js'

/** Writes the rows of some writes to new files, or raises `BadWrites`. */
export async function appendWrites(writes: readonly Write[], screen: Screen): Promise<FileChanges> {
  const { batches, fields } = await convertWrites(writes, screen).catch(async (error) => {
    const errors = await findBadWrites(writes, screen)
    throw errors.size > 0 ? new BadWrites(errors) : error
  })
  const added = await writeDataFiles(batches, screen.version.target)
  return { added, fields: fields !== screen.fields && added.length > 0 ? fields : undefined }
}
