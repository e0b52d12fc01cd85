import { checkOptions, checkText } from '@firnlake/model/arguments/checks'
import { invalidArgument } from '@firnlake/model/errors'
import type { ColumnEdit, ColumnPosition } from '@firnlake/model/evolution/column-edits'
import type { ColumnPath } from '@firnlake/model/schema/columns'
import { type ColumnType, toField } from './schema-input.js'

/** How to add a column. */
export interface AddColumnOptions extends ColumnPosition {
  readonly doc?: string
  /** The value in existing rows, and in new rows that leave the column out. It needs format version 3. */
  readonly default?: unknown
}

const POSITIONS = ['first', 'before', 'after'] as const

/** Checks the parts of an edit that come from a user. */
export function checkedEdit(edit: ColumnEdit): ColumnEdit {
  const { column } = edit
  for (const part of Array.isArray(column) && column.length > 0 ? column : [column])
    checkText("A column's name", part)
  if (edit.kind === 'rename') checkText("A column's new name", edit.to)
  if (edit.kind === 'document' && edit.doc !== undefined) checkText("A column's doc", edit.doc)
  if (edit.kind === 'move') {
    checkOptions('moveColumn', edit.position, POSITIONS)
    if (!POSITIONS.some((name) => edit.position[name]))
      throw invalidArgument('moveColumn needs one of first, before and after.')
  }
  return edit
}

/** `table.addColumn` */
export function additionOf(column: ColumnPath, type: ColumnType, options: AddColumnOptions): ColumnEdit {
  checkOptions('addColumn', options, ['doc', 'default', ...POSITIONS])
  const field = { ...toField([column].flat(), type), doc: options.doc }
  return { kind: 'add', column, field, default: options.default, position: options }
}
