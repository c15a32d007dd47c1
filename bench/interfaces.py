"""Every feature through every interface that offers it, on a small input and a large one."""

import json
from functools import partial
from pathlib import Path

from harness import ROOT, Bench, evidence_of, measured, output, question, report, seconds, serving, some_facts

JOB = "INSERT DATA { GRAPH rw:jobs { <urn:bench> a rw:Job } }"
Times = dict[str, float]


def requests(fact: list[str]) -> dict[str, str]:
    """The SPARQL of each feature that is a query, and last of the one that is an update."""
    statement = "[] rdf:subject {} ; rdf:predicate {} ; rdf:object {}".format(*fact)
    return {
        "first question": question(fact),
        "next question": question(fact[::-1]),
        "evidence": evidence_of(fact),
        "all facts": (ROOT / "queries/facts.rq").read_text(),
        "verdict": f"INSERT DATA {{ GRAPH rw:review {{ {statement} ; rw:verdict rw:Rejected }} }}",
    }


def command_line(bench: Bench, turtle: Path) -> tuple[Times, list[str]]:
    store = bench.fresh("store")

    def run(command: str, *words: str | Path) -> float:
        return seconds(partial(measured, "relweave", command, "--location", store, *words))

    times = {"load": run("load", "--file", turtle), "job": run("enrich")}
    fact = output("relweave", "query", "--location", store, "--query", some_facts(1)).splitlines()[1].split("\t")
    times["explain"] = run("explain", *fact)
    for name, text in requests(fact).items():
        times[name] = run("update", "--update", text) if name == "verdict" else run("query", "--query", text)
    times["dump"] = run("dump", "--file", bench.work / "dump.nq")
    times["backup"] = run("backup", "--destination", bench.fresh("backup"))
    bench.store(turtle)
    return times | {"job, from SPARQL": run("update", "--update", JOB)}, fact


def http(bench: Bench, turtle: Path, fact: list[str]) -> Times:
    with serving(bench.fresh("store")) as server:

        def job() -> None:
            server.update(JOB)
            server.wait_for("GRAPH rw:jobs { <urn:bench> rw:status rw:Done }")

        times = {"load": seconds(partial(server.send, "store?default", turtle.read_bytes(), "text/turtle"))}
        times["job, from SPARQL"] = seconds(job)
        times["explain"] = seconds(partial(output, "relweave", "explain", "--endpoint", server.url, *fact))
        for name, text in requests(fact).items():
            times[name] = seconds(partial(server.update if name == "verdict" else server.query, text))
        return times | {
            "dump": seconds(partial(server.send, "store")),
            "backup": seconds(partial(server.send, "backup")),
        }


def library(bench: Bench, turtle: Path, fact: list[str]) -> Times:
    program: list[str | Path] = ["cargo", "run", "--quiet", "--release", "--manifest-path", ROOT / "Cargo.toml"]
    words = [word for pair in requests(fact).items() for word in pair]
    printed = output(*program, "--example", "timings", "--", bench.store(turtle), " ".join(fact) + " .", *words)
    return {name: json.loads(time) for name, time in (line.split("\t") for line in printed.splitlines())}


def interfaces(bench: Bench) -> None:
    for size, turtle in [
        ("small", ROOT / "examples/corpus.ttl"),
        ("large", bench.corpus("across-test") / "corpus.ttl"),
    ]:
        times, fact = command_line(bench, turtle)
        report("command line", size=size, **times)
        report("HTTP", size=size, **http(bench, turtle, fact))
        report("library", size=size, **library(bench, turtle, fact))
