import {
  allOptional,
  everyField,
  freeName,
  ourType,
  randomField,
  sparkName,
  sparkType,
  typesOf,
  WIDER,
} from './fields.js'
import { KEY, Model } from './model.js'
import { ourValue } from './values.js'

/** The columns and the members of structs, but for the key. */
const members = ({ fields }) =>
  everyField(fields).filter(
    ({ field, parents }) => field.id !== KEY && (parents.at(-1)?.type ?? 'struct') === 'struct',
  )

/** The steps that change the schema, at any depth. */
export const SCHEMA_STEPS = {
  addColumn(run) {
    const { random, model, name, engine } = run
    const structs = everyField(model.fields).filter(({ field }) => field.type === 'struct')
    const into = random.chance(0.5) ? random.pick(structs) : undefined
    const parents = into ? [...into.parents, into.field] : []
    const nextType = () => random.pick(typesOf(model.format, engine))
    const field = allOptional(randomField(run, freeName(run, into?.field.children ?? model.fields), nextType))
    // Spark's SQL cannot give an Iceberg column a default, but it must read them.
    if (engine === 'ours' && model.properties['format-version'] === '3' && field.pool && random.chance(0.8))
      field.fallback = random.pick(field.pool)
    model.changeSiblings(parents, (fields) => [...fields, field])
    const path = [...(into?.path ?? []), field.name]
    const options = 'fallback' in field ? { default: ourValue(field, field.fallback) } : {}
    return {
      ours: (table) => table.addColumn(path, ourType(field), options),
      spark: `ALTER TABLE ${name} ADD COLUMN ${sparkName(...path)} ${sparkType(field)}`,
    }
  },

  renameColumn(run) {
    const { random, model, name } = run
    if (!model.hasFieldIds) return
    const found = random.pick(members(model))
    const to = freeName(run, found.siblings)
    model.changeField(found, { name: to })
    return {
      ours: (table) => table.renameColumn(found.path, to),
      spark: `ALTER TABLE ${name} RENAME COLUMN ${sparkName(...found.path)} TO ${sparkName(to)}`,
    }
  },

  dropColumn({ random, model, name }) {
    const inUse = new Set([...model.sourceIds, ...model.sortedIds])
    const found = random.pick(
      members(model).filter(
        ({ field, parents, siblings }) =>
          siblings.length > (parents.length ? 2 : 3) && !Model.holdsAny(field, inUse),
      ),
    )
    if (!found || !model.hasFieldIds) return
    model.changeSiblings(found.parents, (fields) => fields.filter((field) => field !== found.field))
    return {
      ours: (table) => table.dropColumn(found.path),
      spark: `ALTER TABLE ${name} DROP COLUMN ${sparkName(...found.path)}`,
    }
  },

  moveColumn({ random, model, name }) {
    const { field, parents, path, siblings } = random.pick(members(model))
    if (siblings[0] === field) return
    model.changeSiblings(parents, (fields) => [field, ...fields.filter((each) => each !== field)])
    return {
      ours: (table) => table.moveColumn(path, { first: true }),
      spark: `ALTER TABLE ${name} ALTER COLUMN ${sparkName(...path)} FIRST`,
    }
  },

  widenColumn({ random, model, name }) {
    const narrow = everyField(model.fields).filter(({ field }) => field.id !== KEY && WIDER[field.type])
    const sources = narrow.filter(({ field }) => model.sourceIds.has(field.id))
    const found = random.pick([...narrow, ...sources, ...sources])
    if (!found || (model.format === 'delta' && !model.properties['delta.enableTypeWidening'])) return
    const type = WIDER[found.field.type]
    model.widen(random, found, type)
    return {
      ours: (table) => table.widenColumn(found.path, type),
      spark: `ALTER TABLE ${name} ALTER COLUMN ${sparkName(...found.path)} TYPE ${sparkType({ type })}`,
    }
  },

  makeColumnOptional({ random, model, name }) {
    const found = random.pick(members(model).filter(({ field }) => field.required))
    if (!found) return
    model.changeField(found, { required: false })
    return {
      ours: (table) => table.makeColumnOptional(found.path),
      spark: `ALTER TABLE ${name} ALTER COLUMN ${sparkName(...found.path)} DROP NOT NULL`,
    }
  },
}

export const sparkProperties = (properties) =>
  `TBLPROPERTIES (${Object.entries(properties).map(([key, value]) => `'${key}' = '${value}'`)})`

/** One of its values for each property. */
export const drawProperties = (random, choices) =>
  Object.fromEntries(Object.entries(choices).map(([key, values]) => [key, random.pick(values)]))

/** The step that sets properties. */
export function setProperties({ model, name }, set) {
  model.properties = { ...model.properties, ...set }
  return {
    ours: (table) => table.updateProperties({ set }),
    spark: `ALTER TABLE ${name} SET ${sparkProperties(set)}`,
  }
}
