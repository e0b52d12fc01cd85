"""Finds the rows that delta-rs misses when it skips files by a table's statistics."""

import pyarrow as pa
import pyarrow.compute as pc


def literal(value, kind):
    if pa.types.is_binary(kind):
        return f"X'{value.hex()}'"
    if pa.types.is_timestamp(kind):
        zone = f'Some("{kind.tz}")' if kind.tz else "None"
        return f"arrow_cast('{value.isoformat()}', 'Timestamp(Microsecond, {zone})')"
    if pa.types.is_decimal(kind):
        return f"cast('{value:f}' as decimal({kind.precision}, {kind.scale}))"
    name = {"bool": "boolean", "int64": "bigint", "date32[day]": "date"}.get(str(kind), str(kind))
    return f"'{value}'" if name == "string" else f"cast('{value}' as {name})"


def lost_rows(table, query):
    """For each column after `id`, the ids that some filter on it should give and does not, by reader."""
    dataset = table.to_pyarrow_dataset()
    whole = dataset.to_table()

    def missed(tests, read):
        ids = lambda rows: set(rows["id"].to_pylist())
        return sorted({id for test, meaning in tests for id in ids(whole.filter(meaning)) - ids(read(test))})

    lost = {}
    for field in list(whole.schema)[1:]:
        column = pc.field(field.name)
        expressions = [column.is_null(), column.is_valid()]
        texts = [("is null", column.is_null())]
        for value in whole[field.name].drop_null():
            expressions += [column == value, column != value, column < value, column >= value, column > value]
            is_nan = value.as_py() != value.as_py()
            texts.append((f"= {literal(value.as_py(), field.type)}", column.is_nan() if is_nan else column == value))
        lost[field.name] = {
            "pyarrow": missed([(each, each) for each in expressions], lambda test: dataset.to_table(["id"], test)),
            "sql": missed(texts, lambda test: query(table, f"select id from t where {field.name} {test}")),
        }
    return lost
