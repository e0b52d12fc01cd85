import { fieldReader } from '@firnlake/data/arrow/datum-reader'
import { keyReader } from '@firnlake/data/read/equality-deletes'
import { countBefore } from '@firnlake/data/read/positions'
import type { RetainedFile } from '@firnlake/format/snapshot/history-rewriter'
import { getOrCreate, groupBy } from '@firnlake/model/collections'
import { ALWAYS, combine, type Predicate } from '@firnlake/model/expression/predicate'
import type { ContentFile } from '@firnlake/model/files/content-file'
import type { ManifestEntry } from '@firnlake/model/files/manifest-entry'
import { columnsById, pruneFields } from '@firnlake/model/schema/columns'
import { type Field, isPrimitive } from '@firnlake/model/schema/types'
import { compareDatums, type Datum } from '@firnlake/model/values/datum'
import { mightHoldMatch } from '@firnlake/planner/conflicts/detect-conflicts'
import type { DeleteFileIndex } from '@firnlake/planner/scan/delete-file-index'
import type { RowEraser } from '../erase/row-eraser.js'

/** What an erasure knows of a table's data files. */
interface ErasedData {
  readonly rows: RowEraser
  readonly data: readonly RetainedFile[]
  readonly found: ReadonlyMap<string, Int32Array>
  indexOf(deletes: readonly RetainedFile[]): DeleteFileIndex
  isVacated(file: ContentFile): boolean
}

/** A row's key, and the value of that key's first column. */
interface KeyedRow {
  readonly position: number
  readonly key: string
  readonly first: Datum | null
}

/**
 * The equality delete files to write again with only their key columns, each with the positions to leave out. A key goes
 * if it matches the condition or is an erased row's. But it stays if it also deletes a row that stays, which would come back.
 */
export async function erasedKeys(
  deletes: readonly RetainedFile[],
  table: ErasedData,
): Promise<Map<RetainedFile, Int32Array>> {
  const { rows, data, found } = table
  const changed = new Map<RetainedFile, Int32Array>()
  const suspects = deletes.filter((task) => rows.mightMatch(task) || table.isVacated(task.file))
  for (const files of groupBy(suspects, ({ file }) => String(file.equalityIds)).values()) {
    const ids = files[0]!.file.equalityIds ?? []
    const keyFields = columnsById({ fields: pruneFields(rows.condition.fields, new Set(ids)) })
    const firstField = keyFields.get(ids[0]!)!.field
    const keysOf = async function* (task: RetainedFile, predicate = ALWAYS): AsyncGenerator<KeyedRow> {
      for await (const { batch, position, fields } of rows.read(task, ids, predicate)) {
        const [keyAt, firstAt] = [keyReader(batch, fields, ids), fieldReader(batch, fields, firstField)]
        for (let row = 0; row < batch.length; row++)
          yield { position: position + row, key: keyAt(row), first: firstAt(row) }
      }
    }

    const erased = new Set<string>()
    for (const task of data.filter(({ file }) => found.has(file.path)))
      for await (const { position, key } of keysOf(task))
        if (has(found.get(task.file.path), position)) erased.add(key)

    const candidates = new Map<RetainedFile, KeyedRow[]>()
    for (const task of files) {
      // Flink can store the whole deleted row. Columns that the file lacks are unknown here, and not null.
      const stored = await rows.storedIds(task)
      const matches = await rows.find(task, { fields: pruneFields(rows.condition.fields, new Set(stored)) })
      if (matches.length > 0 && stored.some((id) => !keyFields.has(id))) changed.set(task, new Int32Array())
      const isVacated = table.isVacated(task.file)
      for await (const row of keysOf(task))
        if (isVacated || erased.has(row.key) || has(matches, row.position))
          getOrCreate(candidates, task, () => []).push(row)
    }

    const wanted = [...candidates.values()].flat()
    const [keys, predicate] = [new Set(wanted.map(({ key }) => key)), anyOf(firstField, wanted)]
    const [index, mightHold] = [table.indexOf([...candidates.keys()]), mightHoldMatch(predicate)]
    const needed = new Map<ManifestEntry, Set<string>>()
    for (const task of data) {
      const applying = index.deletesFor(task)
      if (applying.length === 0 || !mightHold(task.file, task.partitioning)) continue
      for await (const { position, key } of keysOf(task, predicate))
        if (keys.has(key) && !has(found.get(task.file.path), position))
          for (const entry of applying) getOrCreate(needed, entry, () => new Set()).add(key)
    }
    for (const [task, own] of candidates) {
      const spare = own.filter(({ key }) => !needed.get(task)?.has(key))
      if (spare.length > 0)
        changed.set(
          task,
          Int32Array.from(spare, ({ position }) => position),
        )
    }
  }
  return changed
}

function has(positions: Int32Array | undefined, position: number): boolean {
  return positions?.[countBefore(positions, position)] === position
}

/** Holds at least for the rows that have one of these keys. */
function anyOf(field: Field, rows: readonly KeyedRow[]): Predicate {
  const { type } = field
  if (!isPrimitive(type)) return ALWAYS
  const values = rows.flatMap(({ first }) => (first === null ? [] : [first])).sort(compareDatums)
  const isNull: Predicate[] = values.length < rows.length ? [{ kind: 'isNull', field }] : []
  return combine('or', [{ kind: 'in', field: { ...field, type }, values }, ...isNull])
}
