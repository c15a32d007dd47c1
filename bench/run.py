#!/usr/bin/env python3
"""Measure the figures in docs/benchmarks.md through the built binary. Prints one JSON object a line.

SUITE is a folder with the benchmark suite's corpora.py, score.py and baselines.py. Run this with a
Python that has the baselines' packages, with `relweave` on the PATH, and on an idle machine.
"""

import argparse
import json
import os
import random
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

NIF = "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#"


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def report(name: str, **figures: object) -> None:
    print(json.dumps({"name": name, **figures}), flush=True)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return round(time.perf_counter() - start, 3)


def enrich(store: Path, *options: str | Path) -> dict[str, float]:
    """Wall time from the start of the process to its end, and its peak memory."""
    start = time.perf_counter()
    process = subprocess.Popen(["relweave", "enrich", "--location", store, *options])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("enrich failed")
    return {"seconds": round(time.perf_counter() - start, 2), "peak_mb": usage.ru_maxrss // 1024}


class Bench:
    def __init__(self, suite: Path, work: Path) -> None:
        self.suite, self.work = suite, work

    def corpus(self, name: str) -> Path:
        if not (self.work / name).exists():
            output(sys.executable, self.suite / "corpora.py", self.work, name)
        return self.work / name

    def store(self, turtle: Path) -> Path:
        store = self.work / "store"
        shutil.rmtree(store, ignore_errors=True)
        output("relweave", "load", "--location", store, "--file", turtle)
        return store

    def score(self, name: str, store: Path) -> object:
        tables = [self.corpus(name) / f"{query}.csv" for query in ("facts", "evidence")]
        for table in tables:
            output("relweave", "query", "--location", store, "--stored", table.stem, "--results-file", table)
        return json.loads(output(sys.executable, self.suite / "score.py", self.corpus(name), *tables))

    def corpora(self) -> None:
        """Accuracy, and speed beside a baseline run just after."""
        pairs = self.corpus("across-test") / "pairs.rq"
        runs: list[tuple[str, list[str | Path], str | None]] = [
            ("within-test", [], "documents"),
            ("within-test", ["--no-rules"], None),
            ("linked-test", [], None),
            ("across-test", ["--pairs", pairs], "paths"),
            ("across-test", [], None),
            ("wild", [], "encoder"),
        ]
        for name, options, baseline in runs:
            store = self.store(self.corpus(name) / "corpus.ttl")
            cost = enrich(store, *options)
            if baseline:
                theirs = json.loads(output(sys.executable, self.suite / "baselines.py", baseline, self.corpus(name)))
                cost |= {baseline: theirs["seconds"], "times_faster": round(theirs["seconds"] / cost["seconds"], 2)}
            report(name, options=options[:1], **cost, score=self.score(name, store))

    def upkeep(self) -> None:
        """A run with nothing changed, and one after a sentence is added to 1% of the documents."""
        corpus = self.corpus("across-test")
        documents = re.findall(r"^(<[^>]*>) a nif:Context", (corpus / "corpus.ttl").read_text(), re.MULTILINE)
        changed = " ".join(random.Random(0).sample(documents, len(documents) // 100))
        edit = f"""DELETE {{ ?d <{NIF}isString> ?old }} INSERT {{ ?d <{NIF}isString> ?new }} WHERE {{
            VALUES ?d {{ {changed} }} ?d <{NIF}isString> ?old BIND(CONCAT(?old, " Little else is known.") AS ?new) }}"""
        selections: list[list[str | Path]] = [["--pairs", corpus / "pairs.rq"], []]
        for options in selections:
            store = self.store(corpus / "corpus.ttl")
            first, again = enrich(store, *options)["seconds"], enrich(store, *options)["seconds"]
            output("relweave", "update", "--location", store, "--update", edit)
            report("upkeep", options=options[:1], first=first, again=again, edited=enrich(store, *options)["seconds"])

    def live(self) -> None:
        """An inline question about one pair, and the time until a following job has a new document's facts."""
        for name in ("within-test", "across-test", "wild"):
            with serving(self.store(self.corpus(name) / "corpus.ttl")) as server:
                server.update("INSERT DATA { GRAPH rw:jobs { <urn:live> a rw:Job ; rw:follow true } }")
                server.wait_for("GRAPH rw:jobs { <urn:live> rw:status rw:Done }")
                facts = server.query(
                    "SELECT ?s ?o { GRAPH rw:facts { ?s ?p ?o FILTER(isIRI(?o)) } } ORDER BY SHA1(CONCAT(STR(?s), STR(?o))) LIMIT 101"
                )
                inline = sorted(seconds(server.asker(row)) for row in facts.splitlines()[1:])
                follow = [seconds(server.adder(letter)) for letter in "abcde"]
                report(
                    "live", corpus=name, inline_median=statistics.median(inline), inline_95=inline[94], follow=follow
                )

    def scale(self) -> None:
        """A tenth of wild beside all of it, and a tenth of its text as one document beside 10 MB."""
        lines = (self.corpus("wild") / "corpus.ttl").read_text().split("\n")
        graph = [line for line in lines if "schema:text" not in line]
        documents = [line for line in lines if "schema:text" in line]
        text = " ".join(line.split('schema:text "', 1)[1].rsplit('"@en', 1)[0] for line in documents)
        sentences = (text + " ") * (10_000_000 // len(text) + 1)
        for name, part in [
            ("a tenth of wild", documents[::10]),
            ("wild", documents),
            *(
                (
                    f"one document of {size} MB",
                    [f'<urn:d> schema:text "{sentences[: sentences.index(" ", size * 1_000_000)]}" .'],
                )
                for size in (1, 10)
            ),
        ]:
            turtle = self.work / "part.ttl"
            turtle.write_text("\n".join(graph + part))
            report(name, **enrich(self.store(turtle)))


class Server:
    def __init__(self, url: str) -> None:
        self.url = url

    def send(self, kind: str, text: str) -> str:
        headers = {"Content-Type": f"application/sparql-{kind}", "Accept": "text/tab-separated-values"}
        with urllib.request.urlopen(urllib.request.Request(f"{self.url}/{kind}", text.encode(), headers)) as answer:
            return str(answer.read().decode())

    def query(self, text: str) -> str:
        return self.send("query", text)

    def update(self, text: str) -> None:
        self.send("update", text)

    def wait_for(self, pattern: str) -> None:
        deadline = time.monotonic() + 600
        while self.query(f"ASK {{ {pattern} }}").strip() != "true":
            if time.monotonic() > deadline:
                sys.exit(f"never true: {pattern}")
            time.sleep(0.01)

    def asker(self, row: str) -> Callable[[], object]:
        head, tail = row.split("\t")
        return lambda: self.query(
            f"SELECT * {{ SERVICE rw:extract {{ [] rw:head {head} ; rw:tail {tail} ; rw:relation ?r }} }}"
        )

    def adder(self, letter: str) -> Callable[[], object]:
        self.wait_for("GRAPH rw:jobs { <urn:live> rw:status rw:Done }")

        def add() -> None:
            self.update(f"""INSERT DATA {{ <urn:{letter}> rdfs:label "Ida Voss{letter}" .
                <urn:text:{letter}> schema:text "Ida Voss{letter} (born 3 May 1950) is a painter." }}""")
            self.wait_for(f"GRAPH rw:facts {{ <urn:{letter}> wdt:P569 ?date }}")

        return add


@contextmanager
def serving(store: Path) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with subprocess.Popen(
        ["relweave", "serve", "--location", store, "--bind", address], stderr=subprocess.PIPE
    ) as process:
        assert process.stderr
        process.stderr.readline()
        try:
            yield Server(f"http://{address}")
        finally:
            process.terminate()


def main() -> None:
    parts = ["corpora", "upkeep", "live", "scale"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, metavar="SUITE")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        for part in arguments.only:
            getattr(Bench(arguments.suite, Path(work)), part)()


if __name__ == "__main__":
    main()
