"""The cluster job on two local executors, beside one process."""

import hashlib
import json
import os
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from harness import ROOT, Bench, Figures, Word, enrich, measured, output, report

OWN = (b" <urn:relweave:facts> .\n", b" <urn:relweave:provenance> .\n")


def busy_seconds() -> float:
    """Of the whole machine, since Spark leaves processes that nobody waits for."""
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK")


def with_cpu(work: Callable[[], Figures]) -> Figures:
    before = busy_seconds()
    return work() | {"cpu_seconds": round(busy_seconds() - before, 1)}


def digest(files: Iterable[Path]) -> tuple[int, int]:
    """The count of relweave's quads and the sum of their hashes, which their order does not change."""
    count = total = 0
    for path in files:
        with path.open("rb") as lines:
            for line in filter(lambda line: line.endswith(OWN), lines):
                count, total = count + 1, total + int.from_bytes(hashlib.sha256(line).digest())
    return count, total


def tasks(events: Path) -> Figures:
    """The bytes that were shuffled, and how uneven the tasks of the longest stage were."""
    stages, shuffled = defaultdict(list), 0
    for log in events.iterdir():
        for event in map(json.loads, log.read_text().splitlines()):
            if event["Event"] == "SparkListenerTaskEnd":
                stages[event["Stage ID"]].append(event["Task Metrics"]["Executor Run Time"])
                shuffled += event["Task Metrics"]["Shuffle Write Metrics"]["Shuffle Bytes Written"]
    longest = max(stages.values(), key=sum)
    return {
        "shuffle_mb": round(shuffled / 1e6),
        "parts": len(longest),
        "encode_share": round(sum(longest) / sum(map(sum, stages.values())), 2),
        "slowest_task_to_mean": round(max(longest) / statistics.mean(longest), 2),
    }


def submit(bench: Bench, turtle: Path, *options: Word) -> Figures:
    events = bench.fresh("events")
    events.mkdir()
    command: list[Word] = ["spark-submit", "--master", "local-cluster[2,1,2048]"]
    for setting in [f"dir={events}", "enabled=true", "compress=false", "rolling.enabled=false"]:
        command += ["--conf", f"spark.eventLog.{setting}"]
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    start = time.perf_counter()
    measured(*command, ROOT / "cluster/enrich.py", "--input", turtle, "--output", bench.fresh("parts"), *options)
    return {"seconds": round(time.perf_counter() - start, 1)}


def compare(bench: Bench, name: str, turtle: Path, store: Path, *options: Word) -> None:
    """Enriches `store`, which has `turtle`, and then the file on Spark."""
    alone = with_cpu(lambda: enrich(store, *options))
    report(name, **alone)
    spread = with_cpu(lambda: submit(bench, turtle, *options)) | tasks(bench.work / "events")
    output("relweave", "dump", "--location", store, "--file", dump := bench.work / "dump.nq")
    ratio = round(spread["cpu_seconds"] / alone["cpu_seconds"], 2)
    quads = digest((bench.work / "parts").glob("*.nq"))
    report(f"{name}, on Spark", **spread, cpu_ratio=ratio, quads=quads[0], same=quads == digest([dump]))


def cluster(bench: Bench) -> None:
    pairs: list[Word] = ["--pairs", bench.corpus("across-dev") / "pairs.rq"]
    for name, options in [("across-dev", pairs), ("wild", [])]:
        compare(bench, name, bench.corpus(name) / "corpus.ttl", bench.store_of(name), *options)
