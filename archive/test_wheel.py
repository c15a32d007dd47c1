"""Installs the wheel into a new virtual environment outside the checkout, and follows two pages of the manual there.

Each `sh` and `python` block is run. A `text` block must be what the block before it printed, where `…` stands for
anything. The other store is Oxigraph's own server.
"""

import re
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
USUAL_ADDRESS = "localhost:7878"


def is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class Wheel(unittest.TestCase):
    home: Path
    programs: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.home = Path(folder.name)
        cls.programs = cls.home / "venv/bin"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", cls.programs.parent], check=True)
        wheel = max(ROOT.glob("dist/relweave-*.whl"), key=lambda file: file.stat().st_mtime)
        install = [sys.executable, "-m", "pip", "--python", str(cls.programs / "python"), "install", "--quiet"]
        subprocess.run([*install, "--no-index", wheel], check=True)
        subprocess.run([*install, "--no-compile", "--requirement", ROOT / "archive/test-requirements.txt"], check=True)

    def output(self, *command: str) -> str:
        """With an empty home, so that no library in a cache can serve."""
        environment = {"HOME": str(self.home), "PATH": f"{self.programs}:/usr/bin:/bin", "LANG": "C.UTF-8"}
        return subprocess.check_output(command, cwd=self.home, env=environment, encoding="utf-8")

    def follow(self, page: str, address: str = USUAL_ADDRESS) -> None:
        printed, compared = "", 0
        for language, block in BLOCK.findall((ROOT / page).read_text(encoding="utf-8")):
            if language == "text":
                parts = [re.escape(" ".join(part.split())) for part in block.split("…")]
                self.assertRegex(" ".join(printed.split()), f"^{'.*'.join(parts)}$")
                compared += 1
            elif not block.startswith("make "):
                interpreter = {"sh": ["sh", "-e"], "python": ["python"]}[language]
                printed = self.output(*interpreter, "-c", block.replace(USUAL_ADDRESS, address))
        self.assertGreater(compared, 0)

    def test_both_commands_run(self) -> None:
        for program in ["relweave", "relweave-train"]:
            self.assertRegex(self.output(program, "--version"), f"^{program} [0-9]")

    def test_a_folder_becomes_a_table_and_its_facts_reach_another_store(self) -> None:
        self.follow("docs/python.md")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        address = f"127.0.0.1:{port}"
        with subprocess.Popen([self.programs / "oxigraph", "serve", "--bind", address]) as store:
            try:
                while store.poll() is None and not is_listening(port):
                    time.sleep(0.05)
                self.follow("docs/other-stores.md", address)
            finally:
                store.kill()
