"""DuckLake, with its default catalog: a DuckDB file."""

from pathlib import Path
from time import perf_counter

import duckdb
import duckdb_extension_ducklake
import pyarrow as pa
from peer import Peer, Version, ms_since

EXTENSION = Path(duckdb_extension_ducklake.__file__).parent / f"extensions/v{duckdb.__version__}/ducklake.duckdb_extension"
COLUMNS = "id BIGINT, ts TIMESTAMPTZ, user_id INTEGER, amount DOUBLE, country VARCHAR, note VARCHAR"


def quoted(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def insert_of(rows: pa.Table) -> str:
    values = (
        f"({row['id']}, '{row['ts']}', {row['user_id']}, {row['amount']}, '{row['country']}', '{row['note']}')"
        for row in rows.to_pylist()
    )
    return f"INSERT INTO bench.events VALUES {', '.join(values)}"


class DuckLake(Peer):
    def __init__(self) -> None:
        self.db = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
        self.db.execute(f"LOAD {quoted(EXTENSION)}")
        (limit,) = self.db.execute("SELECT current_setting('ducklake_default_data_inlining_row_limit')").fetchone()
        self.title = f"DuckLake in DuckDB {duckdb.__version__}, which by default inlines inserts of up to {limit} rows,"

    def create(self, folder: str, inlining: bool = True) -> None:
        self.open(folder, "" if inlining else ", DATA_INLINING_ROW_LIMIT 0")
        self.db.execute(f"CREATE TABLE bench.events ({COLUMNS})")

    def open(self, folder: str, options: str = "") -> None:
        self.db.execute("DETACH DATABASE IF EXISTS bench")
        catalog, data = quoted(f"ducklake:{folder}/catalog.ducklake"), quoted(f"{folder}/data")
        self.db.execute(f"ATTACH {catalog} AS bench (DATA_PATH {data}{options})")

    def load(self, file: str, from_: int, count: int) -> None:
        super().load(file, from_, count)
        # Literal values commit faster than Arrow tables or bound parameters do.
        self.inputs = [insert_of(rows) for rows in self.inputs]

    def try_append(self, rows: str) -> bool:
        self.db.execute(rows)
        return True

    def read(self) -> pa.Table:
        return self.db.execute("FROM bench.events").to_arrow_table()

    def aggregate(self, sql: str) -> dict[str, object]:
        start = perf_counter()
        rows = self.db.execute(sql).fetchall()
        return {"ms": ms_since(start), "rows": rows}

    def versions(self) -> list[Version]:
        # The first two create the schema and the table.
        query = "SELECT snapshot_id, epoch_ms(snapshot_time) FROM bench.snapshots() ORDER BY 1 OFFSET 2"
        return [{"id": str(id), "timestampMs": ms} for id, ms in self.db.execute(query).fetchall()]


if __name__ == "__main__":
    DuckLake().serve()
