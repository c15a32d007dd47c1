"""Runs the built binaries, and times them."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Word = str | Path
Figures = dict[str, Any]
ROOT = Path(__file__).resolve().parent.parent
# The options under which facts are ranked, for the best F1.
RANKED: list[Word] = ["--min-confidence", "0.15"]
SPARQL = {"query": "application/sparql-query", "update": "application/sparql-update"}


def output(*command: Word) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def report(name: str, **figures: object) -> None:
    print(json.dumps({"name": name, **figures}), flush=True)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return round(time.perf_counter() - start, 3)


def measured(*command: Word) -> tuple[Figures, str]:
    """Wall time from the start of the process to its end, its peak memory, and all that it printed."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=log, stderr=log).pid, 0)
        cost = {"seconds": round(time.perf_counter() - start, 2), "peak_mb": usage.ru_maxrss // 1024}
        log.seek(0)
        printed = log.read()
    if status:
        sys.exit(printed)
    return cost, printed


def enrich(store: Path, *options: Word) -> Figures:
    cost, printed = measured("relweave", "enrich", "--location", store, "--timings", *options)
    stages = (stage.split() for stage in printed.rsplit("seconds: ", 1)[1].split(","))
    return cost | {"stages": {name: float(time) for name, time in stages}}


class Bench:
    def __init__(self, suite: Path, work: Path) -> None:
        self.suite, self.work = suite, work

    def corpus(self, name: str) -> Path:
        if not (self.work / name).exists():
            output(sys.executable, self.suite / "corpora.py", self.work, name)
        return self.work / name

    def fresh(self, name: str) -> Path:
        shutil.rmtree(self.work / name, ignore_errors=True)
        return self.work / name

    def file(self, name: str, text: str) -> Path:
        (self.work / name).write_text(text, encoding="utf-8")
        return self.work / name

    def store(self, turtle: Path) -> Path:
        store = self.fresh("store")
        measured("relweave", "load", "--location", store, "--file", turtle)
        return store

    def store_of(self, name: str) -> Path:
        return self.store(self.corpus(name) / "corpus.ttl")

    def table(self, store: Path, query: str) -> Path:
        table = self.work / f"{query}.csv"
        output("relweave", "query", "--location", store, "--stored", query, "--results-file", table)
        return table

    def score(self, name: str, store: Path) -> Figures:
        # The scorer takes a second table of a news corpus for entities, not evidence.
        queries = ["facts"] if name.startswith("news") else ["facts", "evidence"]
        tables = [self.table(store, query) for query in queries]
        return dict(json.loads(output(sys.executable, self.suite / "score.py", self.corpus(name), *tables)))


class Server:
    def __init__(self, url: str) -> None:
        self.url = url

    def send(self, path: str, body: bytes | None = None, media_type: str = "text/plain") -> bytes:
        headers = {"Content-Type": media_type, "Accept": "text/tab-separated-values, application/n-quads, */*;q=0.1"}
        with urllib.request.urlopen(urllib.request.Request(f"{self.url}/{path}", body, headers)) as answer:
            return bytes(answer.read())

    def query(self, text: str) -> str:
        return self.send("query", text.encode(), SPARQL["query"]).decode()

    def update(self, text: str) -> None:
        self.send("update", text.encode(), SPARQL["update"])

    def wait_for(self, pattern: str) -> None:
        deadline = time.monotonic() + 600
        while self.query(f"ASK {{ {pattern} }}").strip() != "true":
            if time.monotonic() > deadline:
                sys.exit(f"never true: {pattern}")
            time.sleep(0.01)


@contextmanager
def serving(store: Path) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command: list[Word] = ["relweave", "serve", "--location", store, "--bind", address]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        assert process.stderr
        process.stderr.readline()
        try:
            yield Server(f"http://{address}")
        finally:
            process.terminate()


def some_facts(count: int) -> str:
    """A query for facts between entities, the same ones in every run."""
    pattern = "GRAPH rw:facts { ?s ?p ?o FILTER(isIRI(?o)) }"
    return f"SELECT ?s ?p ?o {{ {pattern} }} ORDER BY SHA1(CONCAT(STR(?s), STR(?p), STR(?o))) LIMIT {count}"


def question(fact: list[str]) -> str:
    return f"SELECT * {{ SERVICE rw:extract {{ [] rw:head {fact[0]} ; rw:tail {fact[2]} ; rw:relation ?r }} }}"


def evidence_of(fact: list[str]) -> str:
    query = (ROOT / "queries/evidence.rq").read_text()
    for name, term in zip("spo", fact, strict=True):
        query = query.replace(f"?{name} {{ UNDEF }}", f"?{name} {{ {term} }}")
    return query
