import type { PropertyChanges } from '@firnlake/catalog/api/catalog'
import { checkOptions, checkTextList, checkTextMap } from '@firnlake/model/arguments/checks'

/** Checks `{ set, remove }`. */
export function checkPropertyChanges(call: string, changes: PropertyChanges): void {
  checkOptions(call, changes, ['set', 'remove'])
  checkTextMap('set', changes.set)
  checkTextList('remove', changes.remove, "['owner']")
}
