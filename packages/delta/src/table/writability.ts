import { FirnlakeError, show } from '@firnlake/model/errors'
import { columnsById } from '@firnlake/model/schema/columns'
import type { Actions } from '../protocol/actions.js'
import type { LogPlace } from '../protocol/log-files.js'
import { type DefiningActions, type Definition, definitionOf } from './definition.js'
import { type Configuration, deltaSettings, validateSettings } from './settings.js'
import { requireWriterProtocol, unsupported } from './table-features.js'

const CONSTRAINT = /^delta\.constraints\./i
/** Properties that no value switches off. */
const ANY_VALUE = /^delta\.(constraints\.|coordinatedCommits\.|redirect)/i

/** The features that a key of a column's metadata puts to use. */
const COLUMN_FEATURES: readonly (readonly [RegExp, string])[] = [
  [/^delta\.invariants$/, 'a column invariant (invariants)'],
  [/^delta\.generationExpression$/, 'a generated column (generatedColumns)'],
  [/^delta\.identity\./, 'an identity column (identityColumns)'],
  [/^CURRENT_DEFAULT$/, 'a column default (allowColumnDefaults)'],
]

/** The features that a property puts to use, unless it is false or empty. */
const PROPERTY_FEATURES: readonly (readonly [RegExp, string])[] = [
  [CONSTRAINT, 'CHECK constraints (checkConstraints)'],
  [/^delta\.enableChangeData(Feed|Capture)$/i, 'a change data feed (changeDataFeed)'],
  [/^delta\.enableRowTracking$/i, 'row tracking (rowTracking)'],
  [
    /^delta\.(enableIceberg\w*Compat|universalFormat\.enabledFormats)/i,
    'Iceberg compatibility (icebergCompat)',
  ],
  [/^delta\.compatibility\.symlinkFormatManifest\.enabled$/i, 'symlink manifests that follow each commit'],
  [/^delta\.enableVariantShredding$/i, 'variant shredding (variantShredding)'],
  [/^delta\.coordinatedCommits\.commitCoordinator-preview$/i, 'a commit coordinator (coordinatedCommits)'],
  [/^delta\.redirect(ReaderWriter|WriterOnly)/i, 'a redirect to another table'],
]

/** The first property that asks for something we do not do, and what that is. */
export function unsupportedProperty(
  configuration: Configuration,
): { key: string; feature: string } | undefined {
  for (const [key, value] of Object.entries(configuration)) {
    const [, feature] = PROPERTY_FEATURES.find(([pattern]) => pattern.test(key)) ?? []
    const isOff = /^\s*(false)?\s*$/i.test(value) && !ANY_VALUE.test(key)
    if (feature && !isOff) return { key, feature }
  }
  return undefined
}

/** The rules that a table sets for the rows written to it, such as constraints. */
export function rowRulesOf({ facts, configuration }: Definition): string[] {
  const keys = [...facts.values()].flatMap(({ metadata }) => Object.keys(metadata))
  return [
    ...COLUMN_FEATURES.flatMap(([pattern, feature]) =>
      keys.some((key) => pattern.test(key)) ? feature : [],
    ),
    ...Object.keys(configuration).filter((key) => CONSTRAINT.test(key)),
    ...(deltaSettings.appendOnly(configuration) ? ['delta.appendOnly'] : []),
  ]
}

const writable = new WeakSet<Definition>()

/**
 * Raises `UNSUPPORTED_FEATURE` if the table uses a feature that firnlake cannot honour as a writer.
 * https://github.com/delta-io/delta/blob/master/PROTOCOL.md#active-features
 */
export function requireWritable(place: LogPlace, table: DefiningActions): Definition {
  const definition = definitionOf(place, table)
  if (writable.has(definition)) return definition
  requireWriterProtocol(place.name, table.protocol)
  const { key, feature } = unsupportedProperty(definition.configuration) ?? {}
  if (feature) {
    const remedy = `It can still be read. Write to it with an engine that does, or remove its property ${key}.`
    throw unsupported(place.name, 'write to', feature, remedy)
  }
  for (const [id, { name, field, path }] of columnsById(definition.schema)) {
    const keys = Object.keys(definition.facts.get(id)!.metadata)
    const [, used] = COLUMN_FEATURES.find(([pattern]) => keys.some((each) => pattern.test(each))) ?? []
    if (used) throw unsupported(place.name, 'write to', `${show(name)} to be ${used}`)
    if (field.type.kind === 'unknown' && path.length > 1)
      throw unsupported(place.name, 'write to', `the nested column ${show(name)} of type void`)
  }
  validateSettings(definition.configuration)
  writable.add(definition)
  return definition
}

/** Raises an error unless a commit may follow this version. */
export function requireAllowed(place: LogPlace, before: DefiningActions, actions: Actions): void {
  const { protocol = before.protocol, metadata = before.metadata, removes } = actions
  // A commit may switch off what we do not support, as long as it leaves the rows alone.
  if (removes.length + actions.adds.length > 0) requireWritable(place, before)
  requireWriterProtocol(place.name, before.protocol)
  requireWritable(place, { protocol, metadata })
  if (removes.some(({ dataChange }) => dataChange)) requireRemovableRows(place, before)
}

/** Raises `APPEND_ONLY` for such a table: https://github.com/delta-io/delta/blob/master/PROTOCOL.md#append-only-tables */
export function requireRemovableRows(place: LogPlace, { metadata }: DefiningActions): void {
  if (deltaSettings.appendOnly(metadata.configuration))
    throw new FirnlakeError(
      'APPEND_ONLY',
      `Table ${place.name} is append-only, so its rows cannot be changed or deleted. To allow that, remove its property delta.appendOnly.`,
      { table: place.name },
    )
}
