"""PyIceberg on a SQLite catalog."""

import logging
from collections.abc import Iterable
from time import perf_counter

import pyarrow as pa
import pyiceberg
from peer import SCHEMA, Peer, Version, ms_since
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.manifest import clear_manifest_cache
from pyiceberg.table import FileScanTask
from sqlalchemy.exc import OperationalError

TABLE_NAME = "bench.events"

# It warns of each commit that it retries, which would be on the clock.
logging.getLogger("pyiceberg").setLevel(logging.ERROR)


def open_catalog(folder: str) -> SqlCatalog:
    return SqlCatalog("default", uri=f"sqlite:///{folder}/catalog.db", warehouse=f"file://{folder}")


def summarize(tasks: Iterable[FileScanTask]) -> dict[str, int]:
    counts = [task.file.record_count for task in tasks]
    return {"files": len(counts), "rows": sum(counts)}


class PyIceberg(Peer):
    title = f"PyIceberg {pyiceberg.__version__}"

    def create(self, folder: str, **_ours_only: object) -> None:
        catalog = open_catalog(folder)
        catalog.create_namespace("bench")
        self.table = catalog.create_table(TABLE_NAME, SCHEMA)

    def open(self, folder: str) -> None:
        self.table = open_catalog(folder).load_table(TABLE_NAME)

    def try_append(self, rows: pa.Table) -> bool:
        try:
            self.table.append(rows)
            return True
        except CommitFailedException:
            pass
        except OperationalError as error:
            if "database is locked" not in str(error):
                raise
        self.table.refresh()
        return False

    def upsert(self) -> dict[str, float]:
        start = perf_counter()
        self.table.upsert(self.inputs[0], join_cols=["id"])
        return {"ms": ms_since(start)}

    def compact(self) -> dict[str, float]:
        # It has no compaction of its own.
        start = perf_counter()
        self.table.overwrite(self.read())
        return {"ms": ms_since(start)}

    def read(self) -> pa.Table:
        return self.table.scan().to_arrow()

    def plan(self) -> dict[str, int]:
        return summarize(self.table.scan().plan_files())

    def plan_where(
        self, folder: str, id: int | None = None, between: list[str] | None = None, cached: bool = False
    ) -> dict[str, float]:
        if not cached:
            clear_manifest_cache()
            self.open(folder)
        where = "true" if id is None else f"id = {id}"
        if between:
            where = f"ts >= '{between[0]}' AND ts < '{between[1]}'"
        start = perf_counter()
        tasks = list(self.table.scan(row_filter=where).plan_files())
        return {"ms": ms_since(start), **summarize(tasks)}

    def versions(self) -> list[Version]:
        snapshots = sorted(self.table.snapshots(), key=lambda snapshot: snapshot.sequence_number)
        return [{"id": str(each.snapshot_id), "timestampMs": each.timestamp_ms} for each in snapshots]

    def travel(self, folder: str, to: Version, by: str) -> dict[str, float]:
        # This cache belongs to the process, so a new catalog does not empty it.
        clear_manifest_cache()
        start = perf_counter()
        catalog = open_catalog(folder)
        table = catalog.load_table(TABLE_NAME)
        if by == "id":
            snapshot_id = int(to["id"])
        else:
            snapshot_id = table.snapshot_as_of_timestamp(to["timestampMs"]).snapshot_id
        tasks = list(table.scan(snapshot_id=snapshot_id).plan_files())
        ms = ms_since(start)
        catalog.close()
        return {"ms": ms, **summarize(tasks)}

    def rollback(self, to: Version) -> dict[str, float]:
        before = self.table.metadata.current_snapshot_id
        start = perf_counter()
        self.table.manage_snapshots().rollback_to_snapshot(int(to["id"])).commit()
        ms = ms_since(start)
        self.require_moved(before, to)
        return {"ms": ms}

    def roll_forward(self, to: Version) -> None:
        before = self.table.metadata.current_snapshot_id
        self.table.manage_snapshots().set_current_snapshot(int(to["id"])).commit()
        self.require_moved(before, to)

    def require_moved(self, before: int | None, to: Version) -> None:
        after = self.table.metadata.current_snapshot_id
        if after == before or after != int(to["id"]):
            raise RuntimeError(f"The table did not move to snapshot {to['id']}.")


if __name__ == "__main__":
    PyIceberg().serve()
