"""The command: prepares each workload, times each route, and checks that the answers agree."""

import argparse
import statistics

import numpy as np

from suite import WORK, chart, programs, routes, workloads
from suite.measure import Result, measure, prepare
from suite.process import in_new_process


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    suites = ", ".join(workloads.SUITES)
    parser.add_argument("names", nargs="*", default=["main"], help=f"workloads, or {suites}")
    parser.add_argument("--peers", nargs="*", choices=routes.ROUTES, help="default: all that apply")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the rows")
    parser.add_argument("--runs", type=int, default=60, help="the most warm runs of a route")
    parser.add_argument("--rounds", type=int, default=1, help="processes for each JVM route")
    parser.add_argument("--chart", help="an SVG file to draw the warm times in")
    arguments = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    print("| Workload | Route | Warm, s | Against us | First run, s | Peak GiB | Difference |")
    print("|---|---|--:|--:|--:|--:|--:|", flush=True)
    chosen = workloads.select(arguments.names, arguments.scale)
    times = {
        w.name: _compare(w, _measure_all(w, arguments.peers, arguments.runs, arguments.rounds))
        for w in chosen
    }
    _summarize(times)
    if "interfaces" in arguments.names:
        programs.report([w for w in chosen if w.name in ("few", "many")])
    if arguments.chart:
        chart.draw(times, arguments.chart)


def _measure_all(
    w: workloads.Workload, peers: list[str] | None, runs: int, rounds: int
) -> dict[str, Result]:
    """The routes take turns, and each is judged by its process of median warm time."""
    in_new_process(prepare, w)
    chosen = [routes.OURS, *(routes.peers(w) if peers is None else peers)]
    results: dict[str, list[Result]] = {route: [] for route in chosen}
    for route in chosen + [r for r in chosen if not r.startswith(routes.PYTHON)] * (rounds - 1):
        results[route].append(in_new_process(measure, w, route, runs))
    return {
        route: sorted(each, key=lambda result: result.warm)[len(each) // 2]
        for route, each in results.items()
    }


def _compare(w: workloads.Workload, results: dict[str, Result]) -> dict[str, float]:
    for route, result in results.items():
        ours = results[routes.OURS]
        difference = _difference(ours, result)
        gpu = f", GPU {result.gpu_memory / 2**30:.1f}" if result.gpu_memory else ""
        print(
            f"| {w.name} | {route} | {result.warm:.2f} | {result.warm / ours.warm:.2f}x "
            f"| {result.first:.1f} | {result.memory / 2**30:.1f}{gpu} | {difference:.0e} |",
            flush=True,
        )
        rounds = "bf16" in route or w.name.startswith("gpu")
        if result.count != ours.count or not difference <= (5e-2 if rounds else 1e-4):
            raise SystemExit(f"{route} disagrees with {routes.OURS} on {w.name}")
    return {route: result.warm for route, result in results.items()}


def _difference(ours: Result, theirs: Result) -> float:
    """The largest, as a share of the largest result."""
    worst = np.abs(np.append(ours.sample - theirs.sample, ours.mean - theirs.mean)).max()
    return float(worst / np.abs(ours.sample).max())


def _summarize(times: dict[str, dict[str, float]]) -> None:
    groups = {"ONNX Runtime in the JVM": ("onnx-jvm",), "the best Python route": routes.PYTHON}
    print()
    for title, prefixes in groups.items():
        ratios = [
            min(peers) / row[routes.OURS]
            for row in times.values()
            if (peers := [time for route, time in row.items() if route.startswith(prefixes)])
        ]
        if len(ratios) > 1:
            print(f"Geometric mean against {title}: {statistics.geometric_mean(ratios):.2f}x")


if __name__ == "__main__":
    main()
