#!/usr/bin/env python3
"""Times every command, and lists the worst gaps first: the time beyond the work that was asked
for, the rate against that of the tuned input, and what C and Python cost beyond the command."""

from __future__ import annotations

import argparse
import os
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

from cases import Case, cases
from runs import PYTHON_COMMANDS, Run, Runner

ROUNDS = 3
BANDWIDTH_SAMPLES = 5


def seconds_of_samples(row: dict[str, Any]) -> float:
    """The least time that a row's samples can take. Those of `serial` may run side by side."""
    metrics = row["metrics"]
    samples = metrics.get("samples_s", ())
    if samples and row["params"].get("variant") == "serial":
        return float(sum(samples) / min(len(samples), len(os.sched_getaffinity(0))))
    copies = BANDWIDTH_SAMPLES * (metrics.get("copies_per_sample") or 0)
    return float(sum(samples) + copies * (metrics.get("copy_s") or 0))


def seconds_of_work(document: dict[str, Any]) -> float:
    """The timed samples where there are any, and otherwise the seconds of load."""
    samples = sum(map(seconds_of_samples, document["results"]))
    loads = sum(row["metrics"].get("seconds") or 0 for row in document["results"] if row["device"])
    return float(loads if document["command"] == "check" else samples or loads)


def rate_of(case: Case, run: Run) -> float:
    rates = (row["metrics"].get(case.rate) for row in reversed(run.document["results"]))
    return float(next(filter(None, rates)))


def outside_job(run: Run) -> float:
    """The job's own time is left out, since the driver's start varies by more than the rest."""
    return run.seconds - float(run.document.get("seconds", 0))


def name_of(case: Case) -> str:
    return f"import gpukiln; {case.words}" if case.kind == "python" else case.words


class Gaps:
    def __init__(self, runner: Runner):
        self.runner = runner
        self.rates: dict[str, float] = {}
        self.overheads: list[tuple[float, str]] = []
        self.slowdowns: list[tuple[float, str]] = []
        self.front_ends: list[tuple[float, str]] = []
        self.troubles: list[str] = []

    def passed(self, run: Run, name: str) -> bool:
        if run.trouble:
            self.troubles.append(f"{name}: {run.trouble}")
        return not run.trouble

    def measure(self, case: Case) -> None:
        run, name = self.runner.run(case), name_of(case)
        if not self.passed(run, name):
            return
        work = seconds_of_work(run.document) if case.asked is None else case.asked
        beyond = run.seconds - work
        self.overheads.append((beyond, f"{beyond:7.3f} {work:7.3f} {run.seconds:7.3f} "
                                       f"{run.cpu_seconds:7.3f} {run.waits:7}  {name}"))
        if case.rate:
            self.rates[case.words] = rate_of(case, run)
        if case.tuned in self.rates:
            ratio = self.rates[case.words] / self.rates[case.tuned]
            tuned = case.tuned.rpartition("=")[2]
            self.slowdowns.append((-ratio, f"{ratio:7.3f} {tuned:>7}  {name}"))
        if case.is_small:
            self.compare_front_ends(case)

    def compare_front_ends(self, case: Case) -> None:
        ways: dict[str, Callable[[Case], Run]] = {"command": self.runner.run,
                                                  "C": self.runner.from_c}
        if case.words.split()[0] in PYTHON_COMMANDS:
            ways["Python"] = self.runner.from_python
        rounds = [{way: run(case) for way, run in ways.items()} for _ in range(ROUNDS)]
        for way in list(ways)[1:]:
            if all(self.passed(runs[way], f"{case.words}, from {way}") for runs in rounds):
                extra = statistics.median(outside_job(runs[way]) - outside_job(runs["command"])
                                          for runs in rounds)
                self.front_ends.append((extra, f"{extra:7.3f} {way:>7}  {case.words}"))

    def print(self, worst: int) -> None:
        for title, header, lines in (
            ("Seconds from start to exit, beyond the work",
             " beyond    work    wall     CPU   waits", self.overheads),
            ("The rate, over that of the tuned input", "  ratio   tuned", self.slowdowns),
            ("Seconds beyond the same command", "  extra    from", self.front_ends),
        ):
            print(title, header, *(line for _, line in sorted(lines, reverse=True)[:worst]), "",
                  sep="\n")
        if self.troubles:
            print("These did not pass", *self.troubles, "", sep="\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", nargs="?", type=Path, default=Path("build"),
                        help="the folder that `make tests` filled")
    parser.add_argument("--gpu", default="0", help="its index, or none")
    parser.add_argument("--only", default="", metavar="REGEX", help="the cases whose words match")
    parser.add_argument("--tiny", action="store_true", help="inputs that suit the stand-in driver")
    parser.add_argument("--worst", type=int, default=1000, metavar="N", help="lines in each list")
    arguments = parser.parse_args()
    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        gaps = Gaps(Runner(arguments.build.resolve(), Path(folder)))
        for case in cases(None if arguments.gpu == "none" else arguments.gpu, arguments.tiny):
            if re.search(arguments.only, name_of(case)):
                print(name_of(case), file=sys.stderr)
                gaps.measure(case)
    gaps.print(arguments.worst)
    print(f"{len(gaps.overheads)} cases in {time.perf_counter() - began:.0f} s")
    return 1 if gaps.troubles or not gaps.overheads else 0


if __name__ == "__main__":
    sys.exit(main())
