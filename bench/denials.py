"""Statements that are denied, doubted or only planned, beside their plain twins."""

import csv
import json
from collections import Counter
from pathlib import Path

Item = dict[str, str]
VERSIONS = ("stated", "withheld")


def read(path: Path) -> list[Item]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def turtle(items: list[Item]) -> str:
    """Each version is a document with entities of its own."""
    lines = ["@prefix schema: <https://schema.org/> ."]
    for number, item in enumerate(items):
        for version in VERSIONS:
            node = f"urn:{version}:{number}"
            text = json.dumps(item[version], ensure_ascii=False)
            lines.append(f"<{node}> schema:text {text} ; schema:mentions <{node}:subject>, <{node}:object> .")
            for end in ("subject", "object"):
                lines.append(f"<{node}:{end}> schema:name {json.dumps(item[end], ensure_ascii=False)} .")
    return "\n".join(lines)


def written(items: list[Item], facts: Path) -> Counter[str]:
    """How many items of each version became their fact."""
    with facts.open(newline="", encoding="utf-8") as file:
        found = {(row["s"], row["p"].rsplit("/", 1)[-1], row["o"]) for row in csv.DictReader(file)}
    return Counter(
        version
        for number, item in enumerate(items)
        for version in VERSIONS
        if (f"urn:{version}:{number}:subject", item["property"], f"urn:{version}:{number}:object") in found
    )
