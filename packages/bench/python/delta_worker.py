"""delta-rs on the local file system."""

from datetime import datetime, timedelta, timezone
from pathlib import Path
from time import perf_counter

import deltalake
import pyarrow as pa
from deltalake import DeltaTable, write_deltalake
from deltalake.exceptions import CommitFailedError
from peer import SCHEMA, Peer, Version, ms_since

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def summarize(table: DeltaTable, files: list[str]) -> dict[str, int]:
    return {"files": len(files), "rows": sum(table.get_add_actions()["num_records"].to_pylist())}


class DeltaRs(Peer):
    title = f"delta-rs {deltalake.__version__}"

    def create(self, folder: str, **_ours_only: object) -> None:
        DeltaTable.create(folder, SCHEMA)
        self.open(folder)

    def open(self, folder: str) -> None:
        self.log = Path(folder, "_delta_log")
        self.table = DeltaTable(folder)

    def try_append(self, rows: pa.Table) -> bool:
        try:
            # Given the open table rather than its path, it reads only the new part of the log.
            write_deltalake(self.table, rows, mode="append")
            return True
        except CommitFailedError:
            self.table.update_incremental()
            return False

    def upsert(self) -> dict[str, float]:
        start = perf_counter()
        merge = self.table.merge(self.inputs[0], "t.id = s.id", source_alias="s", target_alias="t")
        merge.when_matched_update_all().when_not_matched_insert_all().execute()
        return {"ms": ms_since(start)}

    def compact(self) -> dict[str, float]:
        start = perf_counter()
        self.table.optimize.compact()
        return {"ms": ms_since(start)}

    def read(self) -> pa.Table:
        # Its own reader, which takes less time than `to_pyarrow_table`.
        return pa.table(self.table.scan())

    def plan(self) -> dict[str, int]:
        return summarize(self.table, self.table.file_uris())

    def versions(self) -> list[Version]:
        # Time travel goes by when the log's files were modified, not by the times in them.
        return [
            {"id": str(int(commit.stem)), "timestampMs": commit.stat().st_mtime_ns // 1_000_000}
            for commit in sorted(self.log.glob("*.json"))[1:]
        ]

    def travel(self, folder: str, to: Version, by: str) -> dict[str, float]:
        moment = EPOCH + timedelta(milliseconds=to["timestampMs"])
        start = perf_counter()
        if by == "id":
            table = DeltaTable(folder, version=int(to["id"]))
        else:
            # A table cannot be opened at a time, and the empty version is the cheapest to start from.
            table = DeltaTable(folder, version=0)
            table.load_as_version(moment)
        files = table.file_uris()
        return {"ms": ms_since(start), **summarize(table, files)}

    def rollback(self, to: Version) -> dict[str, float]:
        start = perf_counter()
        metrics = self.table.restore(int(to["id"]))
        ms = ms_since(start)
        if metrics["numRemovedFile"] == 0:
            raise RuntimeError(f"Restoring version {to['id']} removed no file.")
        return {"ms": ms}

    def roll_forward(self, to: Version) -> None:
        # A second restore would leave two large commits in the log, and slow every later repeat.
        (self.log / f"{int(to['id']) + 1:020}.json").unlink()
        self.table = DeltaTable(self.log.parent)


if __name__ == "__main__":
    DeltaRs().serve()
