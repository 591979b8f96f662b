"""Spark."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

from c50compile.engines.columns import TableColumn, json_lines
from c50compile.engines.engine import Engine, Result, brief, driver
from c50compile.support.errors import Unavailable


class Spark(Engine):
    def __init__(self) -> None:
        self._session, self._cleanup = spark_session(), ExitStack()
        super().__init__("spark", f"Spark {self._session.version}", *spark_errors(self._session))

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


def spark_errors(owner: Any) -> list[type[Exception]]:
    """What a session or a frame can raise. Spark Connect has no Java gateway."""
    errors = [driver("pyspark.errors").PySparkException, OSError, EOFError]
    return errors if ".connect." in type(owner).__module__ else [*errors, driver("py4j.protocol").Py4JError]


@contextmanager
def compiling_short_methods(session: Any) -> Iterator[None]:
    """Spark makes one Java method of a tree, and Java only interprets a method of over 8,000 bytes, which
    takes three times as long. With this setting, Spark divides it."""
    name = "spark.sql.codegen.hugeMethodLimit"
    with ExitStack() as undoing:
        with suppress(driver("pyspark.errors").PySparkException):  # A managed service may not allow it.
            if session.conf.get(name, None) is None:
                session.conf.set(name, "8000")
                undoing.callback(session.conf.unset, name)
        yield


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
