// A step changes `run.model`, and returns how each engine does the same: `ours` is a function of the table,
// and `spark` one or more statements. It returns nothing if the table gives it nothing to do.
import { sparkName } from './fields.js'
import { dividingFilter, unpruned } from './filters.js'
import { KEY } from './model.js'
import { ourRow, ourValue, randomStruct, randomValue, sparkRows, sparkValue } from './values.js'

const ourRows = ({ fields }, rows) => rows.map((row) => ourRow(fields, row))

/** The steps that change rows. */
export const ROW_STEPS = {
  append({ random, model, name }) {
    const rows = model.newRows(random, 3, 10)
    model.rows = [...model.rows, ...rows]
    return {
      ours: (table) => table.append(ourRows(model, rows)),
      spark: `INSERT INTO ${name} ${sparkRows(model.fields, rows)}`,
    }
  },

  delete(run) {
    const { model, name } = run
    const filter = dividingFilter(run, model.fields, model.rows)
    // Spark drops whole Iceberg files by their metadata, and there takes `null != 1` for true.
    const meetsNull = model.format === 'iceberg' && model.rows.some((row) => filter.truth(row) === null)
    const where = meetsNull && /!=|NOT/.test(filter.spark) ? unpruned(filter.spark) : filter.spark
    model.rows = model.rows.filter((row) => !filter.truth(row))
    return { ours: (table) => table.delete(filter.ours), spark: `DELETE FROM ${name} WHERE ${where}` }
  },

  update(run) {
    const { random, model, name } = run
    const filter = dividingFilter(run, model.fields, model.rows)
    const field = random.pick(model.fields.filter(({ id }) => id !== KEY))
    const value = randomValue(random, field)
    model.rows = model.rows.map((row) => (filter.truth(row) ? { ...row, [field.id]: value } : row))
    return {
      ours: (table) => table.update({ set: { [field.name]: ourValue(field, value) }, where: filter.ours }),
      spark: `UPDATE ${name} SET ${sparkName(field.name)} = ${sparkValue(field, value)} WHERE ${filter.spark}`,
    }
  },

  upsert({ random, model, name }) {
    const replaced = model.rows.filter(() => random.chance(0.3))
    const again = replaced.map((row) => ({ ...randomStruct(random, model.fields), [KEY]: row[KEY] }))
    const rows = [...again, ...model.newRows(random, 1, 3)]
    model.rows = [...model.rows.filter((row) => !replaced.includes(row)), ...rows]
    return {
      ours: (table) => table.upsert(ourRows(model, rows), { on: ['id'] }),
      spark: `MERGE INTO ${name} t USING (${sparkRows(model.fields, rows)}) s ON t.id = s.id
        WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`,
    }
  },

  overwrite({ random, model, name }) {
    const rows = model.newRows(random, 8, 14)
    model.rows = rows
    return {
      ours: (table) => table.overwrite(ourRows(model, rows)),
      spark: `INSERT OVERWRITE ${name} ${sparkRows(model.fields, rows)}`,
    }
  },
}
