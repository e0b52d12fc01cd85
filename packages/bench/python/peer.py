"""What the peers' workers share. The operations are described in src/operations.ts."""

import json
import platform
import re
import sys
from abc import ABC, abstractmethod
from time import perf_counter
from typing import TypedDict

import pyarrow as pa
import pyarrow.compute as pc

SCHEMA = pa.schema(
    [
        ("id", pa.int64()),
        ("ts", pa.timestamp("us", "UTC")),
        ("user_id", pa.int32()),
        ("amount", pa.float64()),
        ("country", pa.string()),
        ("note", pa.string()),
    ]
)


class Version(TypedDict):
    id: str
    timestampMs: int


def ms_since(start: float) -> float:
    return (perf_counter() - start) * 1000


def totals_of(rows: pa.Table) -> dict[str, int]:
    return {
        "rows": rows.num_rows,
        "distinctIds": pc.count_distinct(rows["id"]).as_py(),
        "idSum": pc.sum(rows["id"]).as_py(),
        "userIdSum": pc.sum(rows["user_id"]).as_py(),
        "centsSum": int(pc.sum(pc.round(pc.multiply(rows["amount"], 100))).as_py()),
    }


class Peer(ABC):
    """The operations that are the same for any engine that speaks PyArrow."""

    title: str
    inputs: list[pa.Table]

    @abstractmethod
    def try_append(self, rows: pa.Table) -> bool:
        """Returns False if the commit lost to another, leaving the table ready for a new try."""

    @abstractmethod
    def read(self) -> pa.Table:
        """Every row of the open table."""

    def describe(self) -> str:
        return f"{self.title} on Python {platform.python_version()} and PyArrow {pa.__version__}"

    def load(self, file: str, from_: int, count: int) -> None:
        with pa.OSFile(file) as source:
            reader = pa.ipc.open_file(source)
            self.inputs = [pa.table(reader.get_batch(index)) for index in range(from_, from_ + count)]

    def append(self, appenders: int = 1) -> dict[str, object]:
        if appenders != 1:
            raise ValueError("A peer has one appender in each process.")
        latencies, errors = [], 0
        for rows in self.inputs:
            start = perf_counter()
            while not self.try_append(rows):
                errors += 1
            latencies.append(ms_since(start))
        return {"latenciesMs": latencies, "errors": errors}

    def write(self) -> dict[str, float]:
        start = perf_counter()
        if not self.try_append(self.inputs[0]):
            raise RuntimeError("An append failed with no other writer.")
        return {"ms": ms_since(start)}

    def scan(self) -> dict[str, object]:
        start = perf_counter()
        rows = self.read()
        return {"ms": ms_since(start), "totals": totals_of(rows)}

    def totals(self) -> dict[str, int]:
        return totals_of(self.read())

    def serve(self) -> None:
        """Answers one request a line until the input ends."""
        for line in sys.stdin:
            message = json.loads(line)
            arguments = {python_name(key): value for key, value in message["request"].items()}
            reply = getattr(self, python_name(message["operation"]))(**arguments)
            print(json.dumps(reply), flush=True)


def python_name(name: str) -> str:
    return "from_" if name == "from" else re.sub("[A-Z]", lambda match: f"_{match[0].lower()}", name)
