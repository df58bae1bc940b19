"""Makes a file that Python can see visible to Spark's driver, which may be a Connect server."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast
from weakref import WeakKeyDictionary

from spark_xla._jar import is_connect

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_uploaded: WeakKeyDictionary[SparkSession, set[str]] = WeakKeyDictionary()


def path_for_driver(session: SparkSession, path: str) -> str:
    """Returns the path by which the driver finds a file, uploading the file if it must."""
    path = os.path.expanduser(path)
    if not os.path.isfile(path):
        return path
    if is_connect(session):
        return _upload(session, path)
    if os.path.isabs(path):
        return path
    # The JVM stays in the folder where it started, and would read another file after os.chdir.
    jvm_folder = cast(Any, session)._jvm.System.getProperty("user.dir")
    if os.path.realpath(jvm_folder) == os.getcwd():
        return path
    return f"file:{os.path.abspath(path)}"


def _upload(session: SparkSession, path: str) -> str:
    name = _artifact_name(Path(path))
    uploaded = _uploaded.setdefault(session, set())
    if name not in uploaded:
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, name)
            shutil.copyfile(path, copy)
            session.addArtifacts(copy.as_uri(), file=True)
        uploaded.add(name)
    return name


def _artifact_name(file: Path) -> str:
    """Spark never replaces an artifact, so the name changes with the content."""
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()[:16] + "-" + re.sub(r"[^A-Za-z0-9._-]", "_", file.name)
