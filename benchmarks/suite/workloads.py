"""What is timed: a model, a table, and how the table reaches the model."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from suite import WORK

Form = Literal["scalars", "floats", "pixels", "doubles", "vector", "nested", "image", "text", "ids"]


@dataclass(frozen=True)
class Workload:
    name: str
    rows: int
    form: Form
    # The widths of a dense network that ends in softmax (a sigmoid for one output), or a name.
    model: tuple[int, ...] | str
    # The peers' fastest batch size.
    batch: int = 4096
    source: Literal["scan", "filter", "join", "cache"] = "scan"
    # Whether an id and a string pass through beside the prediction.
    keeps: bool = False
    nulls: bool = False
    files: int = 0

    @property
    def width(self) -> int:
        assert isinstance(self.model, tuple)
        return self.model[0]

    @property
    def table(self) -> Path:
        width = self.width if isinstance(self.model, tuple) else 0
        return WORK / f"{self.form}-{width}-{self.rows}-{self.nulls}-{self.files}.parquet"

    def model_file(self, suffix: str) -> Path:
        name = self.model if isinstance(self.model, str) else "-".join(map(str, self.model))
        return WORK / f"{name}{'-nested' * (self.form == 'nested')}.{suffix}"


_OTHER = Workload("", 1_000_000, "floats", (96, 48, 8))

SUITES: dict[str, list[Workload]] = {
    "main": [
        Workload("tabular", 8_000_000, "scalars", (32, 64, 1)),
        Workload("embeddings", 1_000_000, "floats", (384, 16), batch=1024),
        Workload("pixels", 400_000, "pixels", (784, 256, 128, 10), batch=1024),
        Workload("wide", 400_000, "floats", (32, 768), batch=1024),
    ],
    "shapes": [
        replace(_OTHER, name="doubles", form="doubles"),
        replace(_OTHER, name="vectors", form="vector"),
        replace(_OTHER, name="nested", form="nested"),
        replace(_OTHER, name="nulls", nulls=True),
        replace(_OTHER, name="strings", keeps=True),
        replace(_OTHER, name="filter", source="filter"),
        replace(_OTHER, name="join", source="join"),
        replace(_OTHER, name="cache", source="cache"),
        replace(_OTHER, name="partitions", rows=20_000, files=200),
        replace(_OTHER, name="small", rows=1_000),
        Workload("columns", 200_000, "scalars", (500, 32, 4)),
    ],
    "interfaces": [
        replace(_OTHER, name="few", rows=1_000),
        replace(_OTHER, name="many", rows=10_000_000),
    ],
    "networks": [
        Workload("text", 1_600, "text", "minilm", batch=32),
        Workload("images", 512, "image", "resnet18", batch=8),
    ],
    "gpu": [
        Workload("gpu-embeddings", 8_000_000, "floats", (384, 16), batch=8192),
        Workload("gpu-resnet50", 65_536, "image", "resnet50-random", batch=128),
        Workload("gpu-minilm", 262_144, "ids", "minilm-random", batch=256),
    ],
}


def select(names: list[str], scale: float) -> list[Workload]:
    """The workloads of these names, or of suites of these names."""
    known = {w.name: [w] for suite in SUITES.values() for w in suite} | SUITES
    if unknown := set(names) - set(known):
        raise SystemExit(f"Unknown workloads {sorted(unknown)}. Choose from: {', '.join(known)}")
    return [replace(w, rows=round(w.rows * scale)) for name in names for w in known[name]]
