"""Spark."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache
from typing import Any

from c50compile.engines.columns import TableColumn, json_lines
from c50compile.engines.engine import Engine, Result, brief, driver
from c50compile.support.errors import Unavailable


class Spark(Engine):
    def __init__(self) -> None:
        self._session, self._cleanup = spark_session(), ExitStack()
        errors = driver("pyspark.errors").PySparkException, driver("py4j.protocol").Py4JError
        super().__init__("spark", f"Spark {self._session.version}", *errors)

    def close(self) -> None:
        self._cleanup.close()

    def query(self, sql: str) -> Result:
        with self.explaining():
            frame = self._session.sql(sql)
            return Result(frame.columns, list(map(tuple, frame.collect())))

    def load(self, table: str, columns: Sequence[TableColumn]) -> None:
        structure = ", ".join(f"c{at} STRING" for at in range(len(columns)))
        file = self._cleanup.enter_context(json_lines(columns))
        rows = self._session.read.schema(structure).json(file.as_uri())
        rows.selectExpr(*self.casts(columns)).createOrReplaceTempView(table)
        self._cleanup.callback(self._session.catalog.dropTempView, table)


@cache
def spark_session(cores: int = 1) -> Any:
    """The caller's own session if there is one, or else a local one that no other machine can reach."""
    sessions = driver("pyspark.sql").SparkSession
    if (active := sessions.getActiveSession()) is not None:
        return active
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        raise Unavailable("Spark needs Java 17 or later, and there is no java on the PATH")
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    warehouse = tempfile.TemporaryDirectory(prefix="c50compile-")
    atexit.register(warehouse.cleanup)
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.log.level": "OFF",
        "spark.sql.warehouse.dir": warehouse.name,
    }
    try:
        session = sessions.builder.master(f"local[{cores}]").config(map=settings).getOrCreate()
    except RuntimeError as error:
        raise Unavailable(f"Spark would not start: {brief(error)}") from None
    atexit.register(session.stop)
    return session
