"""Run by test_spark_cluster.py, since a process can have only one Spark. Executors are separate processes."""

import os
import runpy
import signal
import socket
import sys
import threading
import time
from pathlib import Path

import pandas as pd
import pyspark
import pytest
from pyspark.sql import SparkSession
from pyspark.sql.connect.session import SparkSession as ConnectSession

import c50compile
from tests.helpers.cli import ROOT
from tests.helpers.warehouse import assert_close, customers

os.chdir(sys.argv[1])
home = Path(pyspark.__file__).parent
scala = next(home.glob("jars/spark-core_*")).name.split("_")[1].split("-")[0]
os.environ |= {"SPARK_HOME": str(home), "SPARK_SCALA_VERSION": scala, "SPARK_LOCAL_IP": "127.0.0.1"}
with socket.create_server(("127.0.0.1", 0)) as free:
    port = free.getsockname()[1]
quick = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
settings = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.extraJavaOptions": quick,
    "spark.executor.extraJavaOptions": quick,
    "spark.sql.shuffle.partitions": "2",
    "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.connect.grpc.binding.port": str(port),
}
spark = SparkSession.builder.master("local-cluster[1,2,1024]").config(map=settings).getOrCreate()
running = spark.sparkContext.statusTracker().getActiveJobsIds


def ctrl_c_once_a_job_runs():
    while not running():
        time.sleep(0.1)
    os.kill(os.getpid(), signal.SIGINT)


try:
    rows, fresh = (customers(n, seed).drop(columns=["w", "spend"]) for n, seed in ((8000, 1), (500, 2)))
    source, held_out, scored = (str(Path(name).absolute()) for name in ("rows", "fresh", "scored"))
    rows.to_parquet(source)
    fresh.to_parquet(held_out)
    train = runpy.run_path(ROOT / "examples" / "spark" / "train_parquet.py")["train"]
    score = runpy.run_path(ROOT / "examples" / "spark" / "score_parquet.py")["score"]
    train(spark, source, held_out, "risk", "model.c50", 1)
    score(spark, "model.c50", held_out, scored)

    model, answers = c50compile.load("model.c50"), pd.read_parquet(scored)
    assert list(model.definition.body.counts[0]) == rows.groupby("risk").size().tolist()
    assert len(answers) == 500 and answers.prediction.tolist() == model.predict(answers).tolist()

    remote = ConnectSession.builder.remote(f"sc://127.0.0.1:{port}").create()
    frame = remote.read.parquet(held_out)
    assert_close(model.monitor(frame).as_dict(), model.monitor(fresh).as_dict())
    assert c50compile.train(frame, "risk") == c50compile.train(held_out, "risk")

    for session in (spark, remote):
        endless = session.range(10**12).selectExpr(
            *("double(id) AS income", "1e0 AS debt", "'north' AS region"),
            *("date'2020-01-01' AS joined", "true AS owns", "'bad' AS risk"),
        )
        threading.Thread(target=ctrl_c_once_a_job_runs, daemon=True).start()
        with pytest.raises(KeyboardInterrupt):
            model.evaluate(endless)
        assert any(not running() or time.sleep(0.1) for _ in range(300))
        assert len(session.catalog.listTables()) == (session is spark)  # Scoring's own view.
        assert session.conf.get("spark.sql.codegen.hugeMethodLimit", None) is None
    remote.stop()
finally:
    spark.stop()
