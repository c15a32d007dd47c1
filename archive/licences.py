"""Collects the licences of the Rust crates in both binaries, and of the C and C++ that they bundle."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

LICENCE_FILE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
# Where a crate's sources hold more than is compiled: here, lz4's programs and RocksDB's range locks.
# RocksDB is offered under GPL-2.0 or Apache-2.0, and is taken under the second.
COMPILED = {"oxrocksdb-sys": ["rocksdb/LICENSE.Apache", "rocksdb/LICENSE.leveldb", "lz4/lib/LICENSE"]}
# Crates that were published without their licence, and the crate of the same repository that has it.
SIBLINGS = {"alloc-stdlib": "alloc-no-stdlib"}
NOTICES = {
    "oxrocksdb-sys": "holds RocksDB, Copyright (c) 2011-present, Facebook, Inc., used under Apache-2.0; "
    "and lz4 and xxHash, Copyright (c) Yann Collet, under BSD-2-Clause"
}
HEADING = """The Rust crates in relweave and relweave-train, and then their licences. They are used unchanged,
and the source of each is published for Cargo under the name and version given here.
"""

Package = dict[str, Any]


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def linked(cargo: str) -> list[Package]:
    """`cargo tree` knows which crates are linked, and `cargo metadata` where they are."""
    edges = "--edges=normal,no-proc-macro"
    tree = output(cargo, "tree", "--locked", "--workspace", edges, "--prefix=none", "--format={p}")
    names = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = output(cargo, "metadata", "--locked", "--format-version=1", "--filter-platform=host-tuple")
    packages = json.loads(metadata)["packages"]
    return [one for one in packages if one["source"] and (one["name"], "v" + one["version"]) in names]


def standard_text(package: Package) -> str:
    """For a crate that names its licence, but was published without the text."""
    choices = re.split(r" OR |\s*/\s*", package["license"] or "")
    if "Apache-2.0" in choices and " AND " not in package["license"]:
        return Path("LICENSE-APACHE").read_text(encoding="utf-8")
    if choices == ["MIT"] and package["authors"]:
        holders = "Copyright (c) " + ", ".join(package["authors"])
        return re.sub("Copyright .*", lambda _: holders, Path("LICENSE-MIT").read_text(encoding="utf-8"), count=1)
    sys.exit(f"{package['name']} has no licence file, and its licence is {package['license']}; add a text for it")


def texts(package: Package) -> dict[str, str]:
    """By the name of their file."""
    folder = Path(package["manifest_path"]).parent
    if package["name"] in COMPILED:
        files = [folder / name for name in COMPILED[package["name"]]]
    else:
        files = [file for file in folder.rglob("*") if LICENCE_FILE.match(file.name) and file.is_file()]
    found = {str(file.relative_to(folder)): file.read_text("utf-8", "replace") for file in sorted(files)}
    return found or {"the standard text": standard_text(package)}


def crates(cargo: str) -> str:
    lines, users = [HEADING], defaultdict(list)
    packages = linked(cargo)
    by_name = {package["name"]: package for package in packages}
    for package in packages:
        name = f"{package['name']} {package['version']}"
        details = [package["license"], ", ".join(package["authors"]), NOTICES.get(package["name"])]
        lines.append(f"{name}: {'; '.join(filter(None, details))}")
        for file, text in texts(by_name.get(SIBLINGS.get(package["name"], ""), package)).items():
            users[text.strip("\n")].append(f"== {name} ({file})")
    for text, names in users.items():
        lines += ["", "", *names, "", text]
    return "\n".join(lines) + "\n"


def standard_library() -> Path:
    file = Path(output("rustc", "--print=sysroot").strip()) / "share/doc/rust/COPYRIGHT-library.html"
    if not file.is_file():
        sys.exit(f"{file} is missing; make the archive with a toolchain from rustup")
    return file
