"""Keeps one Spark running, and gives each connection to a Unix socket a session of its own.

The other half of spark/support/spark.ts. Usage: spark_server.py FOLDER JARS. It ends when its input does.
"""

import json
import os
import socketserver
import sys
import threading
import traceback

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from snippets import rows, run

folder, jars = sys.argv[1:]

SETTINGS = {
    "spark.master": "local[2]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "4g",
    "spark.driver.extraClassPath": f"{jars}/*",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.local.dir": folder,
    "spark.sql.warehouse.dir": f"{folder}/spark-warehouse",
    "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions,"
    "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.session.timeZone": "UTC",
    # The rest only suits Spark to thousands of queries on a few rows each. Its readers and writers are as shipped.
    "spark.driver.extraJavaOptions": "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=512m -Xms1g",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.ui.retainedExecutions": "10",
    "spark.ui.retainedJobs": "10",
    "spark.ui.retainedStages": "10",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "1",
    "spark.databricks.delta.snapshotPartitions": "1",
}


def describe(error):
    """Java's messages with their causes, which say more than the hundreds of frames between them."""
    cause = getattr(error, "java_exception", None) or getattr(error, "_origin", None)
    if not isinstance(error, (Py4JJavaError, PySparkException)) or cause is None:
        return "".join(traceback.format_exception(error))
    lines = []
    while cause is not None:
        lines.append(cause.toString().split("\n\tat ")[0])
        frames, cause = cause.getStackTrace(), cause.getCause()
    return "\nCaused by: ".join(lines) + "".join(f"\n\tat {frame.toString()}" for frame in list(frames[:8]))


def collect(frame):
    # `toArrow` casts these batches, which fails on a null struct that has a required member.
    batches = frame._collect_as_arrow()
    return rows(pa.Table.from_batches(batches)) if batches else []


class Session(socketserver.StreamRequestHandler):
    def handle(self):
        spark = root.newSession()
        # Iceberg and Delta ask for the thread's session, rather than the one that runs the statement.
        spark._jvm.org.apache.spark.sql.SparkSession.setActiveSession(spark._jsparkSession)
        names = {"spark": spark, "jvm": spark._jvm, "query": lambda text: collect(spark.sql(text))}
        for line in self.rfile:
            request = json.loads(line)
            try:
                answer = json.dumps({"result": run(request["code"], request["args"], names)})
            except Exception as error:
                answer = json.dumps({"error": describe(error)})
            self.wfile.write(f"{answer}\n".encode())


root = SparkSession.builder.config(map=SETTINGS).getOrCreate()
root.sparkContext.setLogLevel("OFF")
server = socketserver.ThreadingUnixStreamServer(f"{folder}/socket", Session)
threading.Thread(target=server.serve_forever, daemon=True).start()
print("ready", flush=True)
sys.stdin.read()
# The JVM follows, since its own input closes.
os._exit(0)
