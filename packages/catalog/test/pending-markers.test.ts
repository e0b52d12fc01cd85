import { readdirSync } from 'node:fs'
import { dirname } from 'node:path'
import { localPath } from '@firnlake/model/storage/location'
import { beforeSwap, diskFull } from '@firnlake/testkit/faults/watched-storage'
import { append, pointer, withTable } from '@firnlake/testkit/fixtures/core-catalog'
import { expect, test } from 'vitest'
import { parseMarker } from '../src/folders/pending-markers.js'

const namesIn = (folder) => readdirSync(dirname(localPath(pointer(folder))))
const markersIn = (folder) => namesIn(folder).flatMap((name) => parseMarker(name) ?? [])

test('a metadata file has a marker from before it is written until its commit is acknowledged', async () => {
  const { catalog, folder, storage } = await withTable()
  let before = []
  beforeSwap(storage, () => {
    before = markersIn(folder)
  })
  await append(catalog, 'a')
  expect(before).toEqual([{ catalogId: catalog.id, metadataName: pointer(folder).split('/').at(-1) }])
  expect(markersIn(folder)).toEqual([])
})

test.each([
  ['loses its marker with it', ['flush'], 0],
  ['keeps its marker if it cannot be deleted', ['flush', 'delete'], 1],
])('the metadata file of a failed commit %s', async (_, failing, left) => {
  const { catalog, folder, storage } = await withTable()
  storage.before = ({ method, target }) => {
    if (failing.includes(method) && !String(target).endsWith('.pending')) throw diskFull()
  }
  await expect(append(catalog, 'a')).rejects.toThrow('full')
  const unlanded = namesIn(folder).filter((name) => name.startsWith('00001-'))
  expect([markersIn(folder).map(({ metadataName }) => metadataName), unlanded.length]).toEqual([
    unlanded,
    left,
  ])
})
