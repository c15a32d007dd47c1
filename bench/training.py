"""Retraining on a store, rules from a graph, the papers' experiments, and the speed of training."""

import csv
import json
import random
import re
import statistics
import time
from itertools import product
from pathlib import Path

from harness import RANKED, ROOT, Bench, Word, enrich, measured, output, report

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
REVIEWED = ("/P131", "/P27")
Fact = tuple[str, ...]


def retraining(bench: Bench) -> None:
    for command, corpus in [("rules", "dwie"), ("fit", "cdr")]:
        model = bench.fresh("model")
        source = bench.store_of(f"{corpus}-train")
        cost, printed = measured("relweave-train", command, "--location", source, "--output", model)
        speeds = [int(speed) for speed in re.findall(r"(\d+) tokens a second", printed)]
        if speeds:
            cost |= {"tokens_a_second": statistics.median(speeds), "pytorch": pytorch()}
        store = bench.store_of(f"{corpus}-test")
        enrich(store, "--model", model, *(RANKED if command == "fit" else []))
        report(corpus, **cost, score=bench.score(f"{corpus}-test", store))


def verdicts(bench: Bench) -> None:
    """A curator who knows within-dev's labels judges 400 facts of two relations, and retrains."""
    store = bench.store_of("within-dev")
    model = bench.fresh("model")
    enrich(store)
    right = gold(bench, "within-dev")
    judged = random.Random(0).sample(sorted(fact for fact in written(bench, store) if fact[1].endswith(REVIEWED)), 400)
    statements = [
        "[] rdf:subject <{}> ; rdf:predicate <{}> ; rdf:object <{}> ; rw:verdict rw:".format(*fact)
        + ("Accepted ." if fact in right else "Rejected .")
        for fact in judged
    ]
    update = bench.file("verdicts.ru", f"INSERT DATA {{ GRAPH rw:review {{ {' '.join(statements)} }} }}")
    output("relweave", "update", "--location", store, "--update-file", update)
    report("verdicts", **measured("relweave-train", "fit", "--location", store, "--output", model)[0])
    models: list[tuple[str, list[Word]]] = [("before", []), ("after", ["--model", model])]
    for corpus, (name, options) in product(["within-dev", "within-test"], models):
        store = bench.store_of(corpus)
        scores = {}
        enrich(store, *options)
        sides = [facts.difference(judged) for facts in (written(bench, store), gold(bench, corpus))]
        for kind, reviewed in [("reviewed", True), ("others", False)]:
            found, wanted = ({fact for fact in side if fact[1].endswith(REVIEWED) == reviewed} for side in sides)
            scores[kind] = round(200 * len(found & wanted) / (len(found) + len(wanted)), 1)
        report(f"F1 on unjudged facts, {name}", corpus=corpus, **scores)


def gold(bench: Bench, corpus: str) -> set[Fact]:
    return set(map(tuple, json.loads((bench.corpus(corpus) / "gold.json").read_text())["facts"]))


def written(bench: Bench, store: Path) -> set[Fact]:
    """The facts and the candidates."""
    tables = (bench.table(store, query).read_text(encoding="utf-8") for query in ("facts", "candidates"))
    return {(row["s"], row["p"], row["o"]) for table in tables for row in csv.DictReader(table.splitlines())}


def pytorch(length: int = 300, steps: int = 15) -> dict[str, int]:
    """Tokens a second for the encoder alone, with no padding, dropout or head, and frozen word embeddings."""
    import torch
    from transformers import AutoModel

    model = AutoModel.from_pretrained(ENCODER).eval()
    model.embeddings.word_embeddings.requires_grad_(False)
    optimizer = torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], 1e-5, fused=True)
    tokens = torch.randint(1000, 20000, (4, length))
    speeds = {}
    for name, mixed in [("float", False), ("bfloat16", True)]:
        for step in range(steps + 2):
            if step == 2:
                start = time.perf_counter()
            with torch.autocast("cpu", enabled=mixed):
                loss = model(tokens).last_hidden_state[..., 0].mean()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
        speeds[name] = round(steps * tokens.numel() / (time.perf_counter() - start))
    return speeds


def ablations(bench: Bench) -> None:
    """The joint model starts from the built-in model's encoder, and gets six minutes."""
    data = bench.suite.parent / "data/docred"
    joint = bench.fresh("joint")
    files: list[Word] = ["--docred", data / "train-complete.json.gz", "--dev", data / "dev.json.gz"]
    default = ROOT / "models/default"
    output("relweave-train", "fit", *files, "--from", default, "--joint", "--minutes", "6", "--output", joint)
    files += ["--unlabelled", data / "unlabelled.json.gz", "--passages", ROOT / "training"]
    print(output("relweave-train", "ablate", *files, "--epochs", "0.5", "--joint", joint))
