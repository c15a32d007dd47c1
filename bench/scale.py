"""From one sentence to 60,000 documents, and one long document."""

import re
import statistics
from functools import partial

from harness import Bench, enrich, evidence_of, output, report, seconds, some_facts
from spark import compare

ONE_DOCUMENT = """<urn:ida> <https://schema.org/name> "Ida Voss" .
<urn:text> <https://schema.org/text> "Ida Voss (born 3 May 1950) is a painter." ."""
CAPITALISED = re.compile(r"\b[A-Z][a-z]+\b")


def copies(turtle: str, count: int) -> str:
    """Each copy has its own IRIs, and its own ending on the last capitalised word of every name."""
    lines = turtle.split("\n")
    labels = (line.split("rdfs:label", 1)[1] for line in lines if "rdfs:label" in line)
    words = {word for label in labels for word in CAPITALISED.findall(label)[-1:]} - {"Article", "The"}
    body = "\n".join(line for line in lines if not line.startswith("@prefix"))

    def copy(ending: str) -> str:
        renamed = CAPITALISED.sub(lambda word: word[0] + ending * (word[0] in words), body)
        return re.sub(r"(?<=/bench/)(?=e-|doc-)", ending, renamed)

    return "\n".join([turtle, *map(copy, "aeiouynrl"[: count - 1])])


def many(bench: Bench) -> None:
    start = [enrich(bench.store(bench.file("one.ttl", ONE_DOCUMENT)))["seconds"] for _ in range(5)]
    report("one short document", seconds=statistics.median(start))
    wild = (bench.corpus("wild") / "corpus.ttl").read_text()
    turtle = bench.file("many.ttl", copies(wild, 10))
    store = bench.store(turtle)
    compare(bench, "wild ten times", turtle, store)
    query = partial(output, "relweave", "query", "--location", store, "--query")
    facts = [row.split("\t") for row in query(some_facts(21)).splitlines()[1:]]
    explain = [seconds(partial(output, "relweave", "explain", "--location", store, *fact)) for fact in facts]
    evidence = [seconds(partial(query, evidence_of(fact))) for fact in facts]
    for name, times in [("explain", explain), ("evidence", evidence)]:
        report(f"{name} in that store", median=statistics.median(times), most=max(times))


def long(bench: Bench) -> None:
    lines = (bench.corpus("wild") / "corpus.ttl").read_text().split("\n")
    graph = [line for line in lines if "schema:text" not in line]
    text = " ".join(line.split('schema:text "', 1)[1].rsplit('"@en', 1)[0] for line in lines if "schema:text" in line)
    document = f'<urn:d> schema:text "{text[: text.index(" ", 1_000_000)]}" .'
    report("one document of 1 MB", **enrich(bench.store(bench.file("long.ttl", "\n".join([*graph, document])))))
