#!/usr/bin/env python3
"""Packs the release archive into dist/, after trying it. `make dist` runs this in the checkout's root."""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import licences
from licences import output

PROGRAMS = ["relweave", "relweave-train"]
# What each shell calls a program's script.
COMPLETIONS = {"bash": "{}", "zsh": "_{}", "fish": "{}.fish"}
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]+)")


def copy(path: Path, folder: Path) -> None:
    """Copies a file or folder of the checkout, and whatever its pages link to."""
    if path.is_dir():
        for child in path.iterdir():
            copy(child, folder)
    elif not (folder / path).exists():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder / path)
        for link in LINK.findall(path.read_text(encoding="utf-8")) if path.suffix == ".md" else []:
            target = Path(os.path.normpath(path.parent / link))
            if not target.exists() or target.is_absolute() or ".." in target.parts:
                sys.exit(f"{path} links to {link}, which is not in the checkout")
            copy(target, folder)


def copy_programs(folder: Path, built: Path, runtime: Path) -> None:
    for file in [*(built / program for program in PROGRAMS), *runtime.glob("lib*")]:
        shutil.copy(file, folder)


def add_completions(folder: Path, built: Path) -> None:
    for shell, name in COMPLETIONS.items():
        scripts = folder / "completions" / shell
        scripts.mkdir(parents=True)
        for program in PROGRAMS:
            script = output(built / program, "completions", shell)
            (scripts / name.format(program)).write_text(script, encoding="utf-8")


def add_licences(folder: Path, runtime: Path, cargo: str) -> None:
    folder.mkdir()
    (folder / "crates.txt").write_text(licences.crates(cargo), encoding="utf-8")
    for name, file in {
        "rust-standard-library.html": licences.standard_library(),
        "onnxruntime.txt": runtime / "LICENSE",
        "onnxruntime-third-parties.txt": runtime / "ThirdPartyNotices.txt",
        "review-page.txt": Path("web/dist/licences.txt"),
        "model.txt": Path("archive/model-licences.txt"),
    }.items():
        shutil.copy(file, folder / name)


def try_out(folder: Path, home: str) -> None:
    """With an empty home and no PATH, so that nothing but the archive can serve."""

    def relweave(*arguments: str) -> str:
        command = [str(folder / "relweave"), *arguments, "--location", f"{home}/db"]
        return subprocess.check_output(command, cwd=folder, env={"HOME": home, "PATH": ""}, encoding="utf-8")

    relweave("load", "--file", "examples/corpus.ttl")
    relweave("enrich")
    if "She was born in Skarvik." not in relweave("explain"):
        sys.exit("the archive's relweave does not explain the example")


def impersonal(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    entry.mode = 0o755 if entry.mode & 0o100 else 0o644
    return entry


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--built", type=Path, required=True, help="Cargo's release folder")
    parser.add_argument("--cargo", default="cargo")
    parser.add_argument("paths", type=Path, nargs="+", help="what to take from the checkout")
    options = parser.parse_args()
    version = output(options.built / "relweave", "--version").split()[1]
    runtime = Path(output(options.built / "relweave", "setup").strip()).parent
    name = f"relweave-{version}-{platform.system().lower()}-{platform.machine()}"
    Path("dist").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir="dist") as temporary:
        scratch = Path(temporary).resolve()
        folder = scratch / name
        for path in options.paths:
            copy(path, folder)
        copy_programs(folder, options.built, runtime)
        add_completions(folder, options.built)
        add_licences(folder / "licences", runtime, options.cargo)
        try_out(folder, str(scratch))
        with tarfile.open(scratch / "draft", "w:gz", compresslevel=6) as archive:
            archive.add(folder, name, filter=impersonal)
        print((scratch / "draft").replace(f"dist/{name}.tar.gz"))


if __name__ == "__main__":
    main()
