#!/usr/bin/env python3
"""Measure the figures in the manual through the built binaries. Prints one JSON object a line.

SUITE is a folder with the benchmark suite's corpora.py, score.py and baselines.py. Run this with a
Python that has the baselines' packages, with both binaries and spark-submit on the PATH, and on an idle
machine.
"""

import argparse
import tempfile
from pathlib import Path

import jobs
import scale
import spark
import training
from harness import Bench
from interfaces import interfaces

PARTS = {
    part.__name__: part
    for part in (
        jobs.speed,
        jobs.accuracy,
        jobs.upkeep,
        jobs.live,
        interfaces,
        spark.cluster,
        scale.many,
        scale.long,
        training.retraining,
        training.verdicts,
        training.ablations,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, metavar="SUITE")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        for part in arguments.only:
            PARTS[part](Bench(arguments.suite.resolve(), Path(work)))


if __name__ == "__main__":
    main()
