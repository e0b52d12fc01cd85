import { fileNameOf } from '@firnlake/model/storage/location'
import { expect, test } from 'vitest'
import { markerLocation, parseMarker } from '../src/folders/pending-markers.js'

test("a marker's name gives back its metadata file and its catalog", () => {
  const marker = markerLocation('file:///lake/t/metadata/00003-a.metadata.json', '0123456789ab')
  expect(parseMarker(fileNameOf(marker))).toEqual({
    metadataName: '00003-a.metadata.json',
    catalogId: '0123456789ab',
  })
})

// Clean-up deletes markers, so it must not take a user's file for one.
test.each([
  '.00003-a.metadata.json.gz.0123456789ab.pending',
  '.00003-a.gz.metadata.json.0123456789ab.pending',
  '.notes.txt.0123456789ab.pending',
  '.00003-a.metadata.json.pending',
  '00003-a.metadata.json.0123456789ab.pending',
])('%s is no marker', (name) => {
  expect(parseMarker(name)).toBeUndefined()
})
