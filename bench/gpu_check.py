#!/usr/bin/env python3
"""Compare the facts of CUDA with those of the CPU, and time both. Fails if more than 1% differ."""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from harness import ROOT, Bench, Word, measured, output, report

COPIES = 500
FACTS = "SELECT ?s ?p ?o { GRAPH rw:facts { ?s ?p ?o } }"


def examples() -> str:
    """The example corpus many times over, each copy with its own IRIs and with links to its own entities."""
    corpus = (ROOT / "examples/corpus.ttl").read_text()
    entities = ", ".join(re.findall(r"^(ex:\w+) .*label", corpus, re.MULTILINE))
    linked = corpus.replace("schema:text", f"schema:mentions {entities} ; schema:text")
    return "\n".join(linked.replace("http://example.org/", f"http://example.org/{copy}/") for copy in range(COPIES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--file", type=Path, help="a corpus in place of the examples")
    parser.add_argument("--pairs", type=Path)
    parser.add_argument("--device", default="cuda", help="the device to compare with the CPU")
    arguments = parser.parse_args()
    pairs: list[Word] = ["--pairs", arguments.pairs] if arguments.pairs else []
    facts = []
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(ROOT, Path(work))
        for device in (arguments.device, "cpu"):
            store = bench.store(arguments.file or bench.file("examples.ttl", examples()))
            cost, printed = measured("relweave", "enrich", "--location", store, "--device", device, *pairs)
            rows = output("relweave", "query", "--location", store, "--query", FACTS).splitlines()[1:]
            facts.append(set(rows))
            read = int(re.findall(r"(\d+) pairs? on", printed)[0])
            report(device, **cost, facts=len(facts[-1]), pairs_a_second=round(read / cost["seconds"]))
    missed, added = (100 * len(one - other) / max(len(facts[1]), 1) for one, other in (facts[::-1], facts))
    report("difference", percent_missed=round(missed, 2), percent_added=round(added, 2))
    sys.exit(not facts[1] or max(missed, added) > 1)


if __name__ == "__main__":
    main()
