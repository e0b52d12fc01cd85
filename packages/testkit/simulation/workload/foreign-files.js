import { canonicalLocation } from '@firnlake/model/storage/location'

/** What else ends up in a table's folder. Some of it is named as Spark names the files of a table. */
const NAMES = [
  'notes.txt',
  'exports/report.parquet',
  'data/upload.parquet',
  'data/00000-0-UUID.parquet',
  'part-00000-UUID.c000.snappy.parquet',
  'metadata/UUID-m0.avro',
  'metadata/README.md',
  '.git/config',
  'data/.draft.parquet',
  '_SUCCESS',
]

/** Puts a user's files in a table's folder, and perhaps another table's too. Returns the paths of them all. */
export async function plantForeignFiles({ disk, random }, catalog, name) {
  const folder = canonicalLocation((await (await catalog.loadTable(`db.${name}`)).describe()).location)
  const before = new Set(disk.files.keys())
  for (const template of NAMES.filter(() => random.chance(0.3))) {
    const hex = Buffer.from(random.bytes(16)).toString('hex')
    const uuid = hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-4$3-8$4-')
    const path = `${folder}/${template.replace('UUID', uuid)}`
    disk.create(path)
    disk.append(path, Buffer.from('The only copy.'))
    disk.flush([path])
  }
  if (random.chance(0.4)) {
    // Once the property is gone, only the lodger's manifests say that it has a file here.
    const properties = { 'write.data.path': `${folder}/data` }
    const lodger = await catalog.createTable('db.lodger', { schema: { id: 'int' }, properties })
    await lodger.append([{ id: 1 }])
    await lodger.updateProperties({ remove: ['write.data.path'] })
  }
  return [...disk.files.keys()].filter((path) => !before.has(path) && path.startsWith(`${folder}/`))
}
