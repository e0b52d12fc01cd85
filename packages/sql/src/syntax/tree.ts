import type { ColumnPosition } from '@firnlake/model/evolution/column-edits'
import type { Field } from '@firnlake/model/schema/types'
import type { CommitNote } from '@firnlake/table/adapter/commit-note'
import type { Format } from '@firnlake/table/adapter/table-adapter'
import type { ColumnType } from '@firnlake/table/arguments/schema-input'
import type { Token } from './tokens.js'
import type { Constant, Duration, Properties } from './values.js'
import type { VersionClause } from './versions.js'
import type { ViewStatement } from './view-tree.js'

/** A query or a row expression. It stays as tokens, since DuckDB's parser owns that dialect. */
export type Span = readonly Token[]

/** The parts of a dotted name, as they were typed. */
export type Path = readonly string[]

/** One statement of a script. A node is plain data, and nothing in it has been looked up in a catalog. */
export type Statement =
  | { readonly kind: 'query' | 'explain' | 'describe-query'; readonly query: Span }
  | Insert
  | Update
  | Delete
  | Merge
  | { readonly kind: 'set-overwrite-mode'; readonly mode: OverwriteMode }
  | { readonly kind: 'set-note'; readonly note: CommitNote }
  | { readonly kind: 'use'; readonly namespace: Path }
  | CreateNamespace
  | AlterNamespace
  | { readonly kind: 'describe-namespace'; readonly namespace: Path }
  | { readonly kind: 'show-current-namespace' }
  | DropNamespace
  | CreateTable
  | RegisterTable
  | AlterTable
  | DropTable
  | ViewStatement
  | ShowNames
  | ShowTable
  | DescribeHistory
  | Restore
  | Optimize
  | Vacuum
  | Call

/** `INSERT INTO` and `INSERT OVERWRITE` */
export interface Insert {
  readonly kind: 'insert'
  readonly table: Path
  readonly overwrites: boolean
  /** The columns of `PARTITION (day = '2024-03-10', country)`. One without a value gets its values from the rows. */
  readonly partition: readonly { readonly column: Token; readonly value?: Span }[]
  readonly columns?: readonly string[]
  readonly isByName: boolean
  readonly replaceWhere?: Span
  readonly query: Span
  /** Each row's cells, if the query is a VALUES list and no more. */
  readonly cells?: readonly (readonly Span[])[]
}

/** Whether `INSERT OVERWRITE` replaces all the partitions that it names, or only those that its rows fall in. */
export type OverwriteMode = 'static' | 'dynamic'

/** The table that a statement changes. */
export interface ChangedTable {
  readonly table: Path
  readonly alias?: string
}

/** `column = value`. Without a column, as in `INSERT VALUES (…)`, it goes by position. */
export interface Assignment {
  readonly column?: Path
  readonly value: Span
}

/** `UPDATE` */
export interface Update extends ChangedTable {
  readonly kind: 'update'
  readonly assignments: readonly Assignment[]
  /** Other tables, as after a query's FROM. */
  readonly joined?: Span
  readonly where?: Span
}

/** `DELETE` and `TRUNCATE` */
export interface Delete extends ChangedTable {
  readonly kind: 'delete'
  /** The tables after USING. */
  readonly joined?: Span
  readonly where?: Span
}

/** `MERGE INTO` */
export interface Merge extends ChangedTable {
  readonly kind: 'merge'
  /** A table or a subquery with its alias, as after a query's FROM. */
  readonly source: Span
  /** What qualifies the source's columns: its alias, or else its name. */
  readonly sourceName: Path
  readonly on: Span
  readonly clauses: readonly WhenClause[]
}

/** One WHEN of a merge. Without assignments it deletes. */
export interface WhenClause {
  readonly when: 'matched' | 'not-matched' | 'not-matched-by-source'
  readonly condition?: Span
  readonly assignments?: '*' | readonly Assignment[]
}

/** `CREATE NAMESPACE` */
export interface CreateNamespace {
  readonly kind: 'create-namespace'
  readonly namespace: Path
  readonly ifNotExists: boolean
  readonly properties: Properties
}

/** `ALTER NAMESPACE` */
export interface AlterNamespace {
  readonly kind: 'alter-namespace'
  readonly namespace: Path
  readonly set: Properties
  readonly remove: readonly string[]
}

/** `DROP NAMESPACE` */
export interface DropNamespace {
  readonly kind: 'drop-namespace'
  readonly namespace: Path
  readonly ifExists: boolean
}

/** What a statement does about a name that is taken, or free: `CREATE`, with `IF NOT EXISTS` or `OR REPLACE`, or `REPLACE`. */
export type CreateMode = 'create' | 'create-if-missing' | 'create-or-replace' | 'replace'

/** `CREATE TABLE` or `REPLACE TABLE`, with columns, a query or both. */
export interface CreateTable {
  readonly kind: 'create-table'
  readonly table: Path
  readonly mode: CreateMode
  readonly columns: readonly Field[]
  readonly format?: Format
  readonly location?: string
  readonly partitionBy?: readonly string[]
  readonly properties?: Properties
  readonly query?: Span
}

/** `CREATE TABLE … LOCATION`, for a table that exists there. */
export interface RegisterTable {
  readonly kind: 'register-table'
  readonly table: Path
  readonly ifNotExists: boolean
  readonly location: string
}

/** `ALTER TABLE`. Its actions make one commit. */
export interface AlterTable {
  readonly kind: 'alter-table'
  readonly table: Path
  readonly actions: readonly AlterAction[]
}

/** One change that `ALTER TABLE` makes. */
export type AlterAction =
  | { readonly kind: 'rename-table'; readonly to: Path }
  | { readonly kind: 'set-properties'; readonly properties: Properties }
  | { readonly kind: 'unset-properties'; readonly keys: readonly string[] }
  | { readonly kind: 'upgrade-format'; readonly version: Constant }
  | AddColumn
  | { readonly kind: 'drop-column'; readonly column: Path; readonly ifExists: boolean }
  | { readonly kind: 'rename-column'; readonly column: Path; readonly to: string }
  | { readonly kind: 'move-column'; readonly column: Path; readonly position: ColumnPosition }
  | { readonly kind: 'widen-column'; readonly column: Path; readonly type: string }
  | { readonly kind: 'comment-column'; readonly column: Path; readonly doc: string }
  | { readonly kind: 'drop-not-null'; readonly column: Path }
  | { readonly kind: 'add-partition-field'; readonly term: string; readonly name?: string }
  | { readonly kind: 'drop-partition-field'; readonly field: string }
  | {
      readonly kind: 'replace-partition-field'
      readonly field: string
      readonly term: string
      readonly name?: string
    }
  | { readonly kind: 'set-sort-order'; readonly keys: readonly string[] }
  | { readonly kind: 'identifier-fields'; readonly change: 'set' | 'drop'; readonly columns: readonly Path[] }
  | SetRef
  | {
      readonly kind: 'drop-ref'
      readonly type: 'tag' | 'branch'
      readonly name: string
      readonly ifExists: boolean
    }

/** `ADD COLUMN` */
export interface AddColumn {
  readonly kind: 'add-column'
  readonly column: Path
  readonly ifNotExists: boolean
  readonly type: ColumnType
  readonly default?: Constant
  readonly doc?: string
  readonly position: ColumnPosition
}

/** `CREATE` or `REPLACE` of a tag or branch. */
export interface SetRef {
  readonly kind: 'set-ref'
  readonly type: 'tag' | 'branch'
  readonly name: string
  readonly mode: CreateMode
  readonly snapshotId?: Constant
  readonly retain?: Duration
  /** Of `WITH SNAPSHOT RETENTION`. */
  readonly minSnapshots?: Constant
  readonly maxSnapshotAge?: Duration
}

/** `DROP TABLE` */
export interface DropTable {
  readonly kind: 'drop-table'
  readonly table: Path
  readonly ifExists: boolean
  readonly purge: boolean
}

/** `SHOW TABLES` and `SHOW NAMESPACES` */
export interface ShowNames {
  readonly kind: 'show-tables' | 'show-namespaces'
  readonly namespace?: Path
  readonly like?: string
}

/** `SHOW` or `DESCRIBE` of one table. */
export interface ShowTable {
  readonly kind: 'show-table'
  readonly table: Path
  readonly what: 'columns' | 'partitions' | 'properties' | 'create' | 'detail'
  /** The one property to show. */
  readonly key?: string
}

/** `DESCRIBE HISTORY` */
export interface DescribeHistory {
  readonly kind: 'describe-history'
  readonly table: Path
  readonly limit?: Constant
}

/** `RESTORE` */
export interface Restore {
  readonly kind: 'restore'
  readonly table: Path
  readonly version: VersionClause
}

/** `OPTIMIZE` */
export interface Optimize {
  readonly kind: 'optimize'
  readonly table: Path
  readonly where?: Span
  readonly zOrderBy?: readonly string[]
}

/** `VACUUM` */
export interface Vacuum {
  readonly kind: 'vacuum'
  readonly table: Path
  readonly retain?: Duration
  readonly dryRun: boolean
  readonly force: boolean
}

/** `CALL` */
export interface Call {
  readonly kind: 'call'
  /** In lower case, and without any prefix. */
  readonly procedure: string
  readonly arguments: readonly CallArgument[]
  /** Where the procedure is named, for messages. */
  readonly at: Token
}

/** An argument of a procedure. One without a name goes by its position. */
export interface CallArgument {
  readonly name?: string
  readonly value:
    | { readonly kind: 'constant'; readonly constant: Constant }
    | { readonly kind: 'list'; readonly items: readonly Constant[] }
    | { readonly kind: 'condition'; readonly tokens: Span }
    | { readonly kind: 'map'; readonly entries: readonly (readonly [Constant, Constant])[] }
}
