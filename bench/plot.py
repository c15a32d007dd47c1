#!/usr/bin/env python3
"""Draw where the time of each job goes, from run.py's lines on standard input, as SVG on standard output."""

import json
import sys

import matplotlib.pyplot as plt

BASELINES = {"paths", "documents", "encoder"}


def main() -> None:
    runs = [run for run in map(json.loads, filter(lambda line: line[0] == "{", sys.stdin)) if BASELINES & run.keys()]
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "relweave"}
    figure, axes = plt.subplots(figsize=(8, 2.4), layout="constrained")
    names = [f"{run['name'].removesuffix('-test')}, {run['seconds']:.1f} s" for run in runs]
    starts = [0.0] * len(runs)
    for stage in runs[0]["stages"]:
        shares = [100 * run["stages"][stage] / sum(run["stages"].values()) for run in runs]
        axes.barh(names, shares, left=starts, label=stage)
        starts = [start + share for start, share in zip(starts, shares, strict=True)]
    axes.set(xlabel="percent of the job's time", xlim=(0, 100))
    figure.legend(loc="outside upper center", ncols=8, frameon=False, columnspacing=1, handlelength=1)
    figure.savefig(sys.stdout, format="svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
