"""A real Spark Connect server on loopback, whose working folder is not the clients'."""

import functools
import os
import re
import socket
import subprocess
import time
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from behaviour import SCORES, Behaviour, table, values
from spark_xla import XlaModel, configure, export
from support import JAR, run


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder = tmp_path_factory.mktemp("server")
    command = [
        *("spark-submit", "--jars", JAR),
        *("--class", "org.apache.spark.sql.connect.service.SparkConnectServer"),
        *("--conf", "spark.connect.grpc.binding.address=127.0.0.1"),
        *("--conf", f"spark.connect.grpc.binding.port={port}"),
    ]
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 300
        while not listens(port):
            assert process.poll() is None, (folder / "log").read_text()
            assert time.monotonic() < deadline
            time.sleep(0.2)
        with mock.patch.dict(
            os.environ
        ):  # A Connect session leaves variables that mislead PySpark.
            yield SimpleNamespace(url=f"sc://127.0.0.1:{port}", pid=process.pid)
    finally:
        process.terminate()
        process.wait()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def spark(server):
    session = configure(SparkSession.builder.remote(server.url)).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="module")
def other(server, spark):
    session = SparkSession.builder.remote(server.url).create()
    yield session
    session.stop()


def live_objects(server, name):
    histogram = run("jcmd", server.pid, "GC.class_histogram")
    counts = re.findall(rf"(\d+) +\d+ +io\.sparkxla\.runtime\.pjrt\.{name}$", histogram, re.M)
    return sum(map(int, counts))


class TestConnect(Behaviour):
    def test_uploads_a_model_for_its_own_session(self, spark, other, dense, tmp_path):
        (tmp_path / "local.jaxexport").write_bytes(dense.whole.read_bytes())
        call = XlaModel("local.jaxexport", session=spark).predict("x")

        assert values(table(spark), call) == SCORES
        with pytest.raises(AnalysisException, match=r"local\.jaxexport"):
            values(table(other), call)

    def test_a_subclass_of_the_session(self, server, spark, dense):
        class HostedSession(type(spark)):
            pass

        session = HostedSession(server.url)
        try:
            call = XlaModel(dense.whole, session=session).predict("x")
            assert values(table(session), call) == SCORES
        finally:
            session.stop()

    def test_clients_share_the_pjrt_client_and_the_weights(self, server, spark, other):
        lookup = functools.partial(lambda rows, ids: rows[ids], np.arange(2**20, dtype=np.float32))
        export(lookup, np.zeros(2, np.int32), "lookup", weights="lookup.safetensors")

        def buffers_after_scoring(session):
            model = XlaModel("lookup", weights="lookup.safetensors", session=session)
            assert values(table(session), model.predict("a")) == [1, 2]
            return live_objects(server, "DeviceBuffer")

        before = live_objects(server, "DeviceBuffer")
        with_one_client = buffers_after_scoring(spark)

        assert buffers_after_scoring(other) == with_one_client > before
        assert live_objects(server, "Client") == 3  # the shared one, and each task slot's lane
