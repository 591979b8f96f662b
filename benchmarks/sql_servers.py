"""Random models and large ones, run in servers that the tests do not start: MySQL itself, and Trino.

    python -m benchmarks.sql_servers --connect mysql://user@host/db
    python -m benchmarks.sql_servers --trino HOST:PORT      # needs `pip install trino`, and no catalog

conda-forge has both servers, as `mysql-server` and `trino-server`.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from benchmarks.common import print_table
from c50compile.engines.columns import TableColumn
from c50compile.engines.engine import Engine, Result
from c50compile.ir.model import Definition
from c50compile.ir.schema import Row
from c50compile.support.errors import C50Error
from c50compile.targets.sql.backend import SqlBackend
from c50compile.verify.run import verify
from c50compile.verify.sql.runner import SqlRunner
from tests.helpers.random_models import KINDS
from tests.targets.sql import models
from tests.targets.sql.helpers import random_models

LARGE = {
    "a blending tree of 1,300 leaves": partial(models.bushy, 1300),
    "a routed tree of 1,300 leaves": partial(models.bushy, 1300, missing="heaviest"),
    "a routed tree 1,500 deep": partial(models.deep, 1500),
    "200 classes": partial(models.bushy, 20, classes=200),
    "720 rules in 26 classes": partial(models.many_rules, 720, 26),
    "ten trials": partial(models.boosted, 10, 60),
    "100 trials": partial(models.boosted, 100, 3, classes=3),
}


class Trino(Engine):
    """It has no temporary tables, so rows come as text in the query."""

    def __init__(self, address: str) -> None:
        import trino

        host, _, port = address.rpartition(":")
        self._cursor = trino.dbapi.connect(host, int(port), "c50").cursor()
        super().__init__("trino", "Trino", trino.exceptions.Error)

    def query(self, sql: str) -> Result:
        with self.explaining():
            rows = self._cursor.execute(sql).fetchall()
        return Result([column.name for column in self._cursor.description], list(map(tuple, rows)))

    def load(self, table: str, columns: Sequence[TableColumn]) -> None:
        raise C50Error("Trino has no temporary tables")

    def query_over(self, columns: Sequence[TableColumn], sql_for: Callable[[str], str]) -> Result:
        arrays = (
            f"CAST(json_parse({self.spelling.text(json.dumps(column.as_text()))}) AS ARRAY(VARCHAR))"
            for column in columns
        )
        names = ", ".join(f"c{at}" for at in range(len(columns)))
        table = f"(SELECT {', '.join(self.casts(columns))} FROM UNNEST({', '.join(arrays)}) AS u ({names}))"
        return self.query(sql_for(table))


class TrinoRunner(SqlRunner):
    def __init__(self, address: str) -> None:
        super().__init__(SqlBackend("trino"))
        self._address = address

    def engine(self) -> Engine:
        return Trino(self._address)


def cases(count: int) -> Iterator[tuple[str, Definition, Sequence[Row]]]:
    for kind in KINDS:
        yield from ((kind, model, ()) for model in random_models(kind, count))
    for title, make in LARGE.items():
        model = make()
        yield title, model, models.rows_with_missing_values(model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    server = parser.add_mutually_exclusive_group(required=True)
    server.add_argument("--connect", metavar="URL")
    server.add_argument("--trino", metavar="HOST:PORT")
    parser.add_argument("--models", type=int, default=5, help="of each kind")
    arguments = parser.parse_args()
    backend = SqlBackend(connect=arguments.connect)
    if arguments.trino:
        backend = TrinoRunner(arguments.trino)
    totals = Counter(models=0, rows=0, failures=0)
    for title, model, rows in cases(arguments.models):
        verification = verify(model, [backend], rows, library=False, most_probes=200)
        totals.update(models=1, rows=len(rows) + verification.probe_rows, failures=not verification.passed)
        if not verification.passed:
            print(f"{title}:\n{verification}\n", file=sys.stderr, flush=True)
    print_table(("models", "rows", "models that failed"), [[f"{n:,}" for n in totals.values()]])
    sys.exit(totals["failures"] > 0)


if __name__ == "__main__":
    main()
