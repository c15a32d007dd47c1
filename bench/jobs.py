"""Whole jobs: their accuracy, their speed beside the baselines, and their upkeep."""

import json
import random
import re
import statistics
import sys
from functools import partial
from itertools import product

import denials
from harness import RANKED, ROOT, Bench, Server, Word, enrich, output, question, report, seconds, serving, some_facts

NIF = "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#"
SCORED = ("within", "linked", "known", "joined", "digest", "across")


def speed(bench: Bench) -> None:
    """Speed beside a baseline run just after."""
    pairs = bench.corpus("across-test") / "pairs.rq"
    runs: list[tuple[str, list[Word], str | None]] = [
        ("within-test", [], "documents"),
        ("within-test", ["--threads", "1"], None),
        ("across-test", ["--pairs", pairs], "paths"),
        ("across-test", ["--threads", "1", "--pairs", pairs], None),
        ("wild", [], "encoder"),
    ]
    for name, options, baseline in runs:
        store = bench.store_of(name)
        cost = enrich(store, *options)
        if baseline:
            theirs = json.loads(output(sys.executable, bench.suite / "baselines.py", baseline, bench.corpus(name)))
            cost |= {baseline: theirs["seconds"], "times_faster": round(theirs["seconds"] / cost["seconds"], 2)}
        report(name, options=[word for word in options if word != pairs], **cost)


def accuracy(bench: Bench) -> None:
    """The sure facts, and all down to a low confidence, from which the best F1 comes."""
    corpora: list[tuple[str, list[Word]]] = [(f"{name}-test", []) for name in SCORED]
    corpora.append(("across-test", ["--pairs", bench.corpus("across-test") / "pairs.rq"]))
    settings: list[list[Word]] = [[], RANKED, ["--no-rules"], ["--no-rules", *RANKED]]
    for (name, selection), options in product(corpora, settings):
        store = bench.store_of(name)
        enrich(store, *selection, *options)
        report(name, options=selection[:1] + options, score=bench.score(name, store))
    for name, options in product(("news-test", "described-test", "shown-test"), settings[:2]):
        store = bench.store_of(name)
        enrich(store, *options)
        report(name, options=options, score=bench.score(name, store))
    store = bench.store_of("wild")
    enrich(store, *RANKED)
    report("wild", options=RANKED, score=bench.score("wild", store))
    items = denials.read(ROOT / "bench/denials.tsv")
    store = bench.store(bench.file("denials.ttl", denials.turtle(items)))
    enrich(store)
    report("denials", items=len(items), **denials.written(items, bench.table(store, "facts")))


def upkeep(bench: Bench) -> None:
    """A run with nothing changed, and one after a sentence is added to 1% of the documents."""
    corpus = bench.corpus("across-test")
    documents = re.findall(r"^(<[^>]*>) a nif:Context", (corpus / "corpus.ttl").read_text(), re.MULTILINE)
    changed = " ".join(random.Random(0).sample(documents, len(documents) // 100))
    edit = f"""DELETE {{ ?d <{NIF}isString> ?old }} INSERT {{ ?d <{NIF}isString> ?new }} WHERE {{
        VALUES ?d {{ {changed} }} ?d <{NIF}isString> ?old BIND(CONCAT(?old, " Little else is known.") AS ?new) }}"""
    selections: list[list[Word]] = [["--pairs", corpus / "pairs.rq"], []]
    for options in selections:
        store = bench.store_of("across-test")
        first = enrich(store, *options)["seconds"]
        again = enrich(store, *options)["seconds"]
        output("relweave", "update", "--location", store, "--update", edit)
        report("upkeep", options=options[:1], first=first, again=again, edited=enrich(store, *options)["seconds"])


def live(bench: Bench) -> None:
    """An inline question about one pair, and the time until a following job has a new document's facts."""
    for name in ("within-test", "across-test"):
        with serving(bench.store_of(name)) as server:
            server.update("INSERT DATA { GRAPH rw:jobs { <urn:live> a rw:Job ; rw:follow true } }")
            settle(server)
            facts = [row.split("\t") for row in server.query(some_facts(101)).splitlines()[1:]]
            inline = sorted(seconds(partial(server.query, question(fact))) for fact in facts)
            follow = []
            for letter in "abcde":
                settle(server)
                follow.append(seconds(partial(add_document, server, letter)))
            report("live", corpus=name, inline_median=statistics.median(inline), inline_95=inline[94], follow=follow)


def settle(server: Server) -> None:
    server.wait_for("GRAPH rw:jobs { <urn:live> rw:status rw:Done }")


def add_document(server: Server, letter: str) -> None:
    server.update(f"""INSERT DATA {{ <urn:{letter}> rdfs:label "Ida Voss{letter}" .
        <urn:text:{letter}> schema:text "Ida Voss{letter} (born 3 May 1950) is a painter." }}""")
    server.wait_for(f"GRAPH rw:facts {{ <urn:{letter}> wdt:P569 ?date }}")
