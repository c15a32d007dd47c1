#!/usr/bin/env python3
"""Packs both programs and ONNX Runtime into a wheel in dist/. `make wheel` runs this in the checkout's root."""

import argparse
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from licences import output
from pack import PROGRAMS, add_licences, copy_programs

METADATA = """Metadata-Version: 2.1
Name: relweave
Version: {version}
Summary: Relation extraction inside the Oxigraph RDF store, with evidence and rule chains for every fact
License: MIT OR Apache-2.0
Requires-Python: >=3.8
"""
# The programs link to no Python, so one wheel serves every version.
WHEEL = """Wheel-Version: 1.0
Generator: relweave
Root-Is-Purelib: false
Tag: py3-none-{platform}
"""


def add_metadata(folder: Path, version: str) -> None:
    folder.mkdir()
    commands = [f"{program} = relweave:{program.replace('-', '_')}\n" for program in PROGRAMS]
    for name, text in {
        "METADATA": METADATA.format(version=version),
        "WHEEL": WHEEL.format(platform=re.sub("[-.]", "_", sysconfig.get_platform())),
        "entry_points.txt": "".join(["[console_scripts]\n", *commands]),
    }.items():
        (folder / name).write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--built", type=Path, required=True, help="Cargo's release folder")
    parser.add_argument("--cargo", default="cargo")
    options = parser.parse_args()
    version = output(options.built / "relweave", "--version").split()[1]
    runtime = Path(output(options.built / "relweave", "setup").strip()).parent
    Path("dist").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        package, about = Path(temporary, "relweave"), Path(temporary, f"relweave-{version}.dist-info")
        package.mkdir()
        shutil.copy("archive/launch.py", package / "__init__.py")
        copy_programs(package, options.built, runtime)
        add_metadata(about, version)
        add_licences(about / "licenses", runtime, options.cargo)
        for licence in ["LICENSE-APACHE", "LICENSE-MIT"]:
            shutil.copy(licence, about / "licenses")
        subprocess.run([sys.executable, "-m", "wheel", "pack", temporary, "--dest-dir", "dist"], check=True)


if __name__ == "__main__":
    main()
