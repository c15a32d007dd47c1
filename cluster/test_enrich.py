"""The job on a local Spark cluster of two executors. `make test` runs it."""

import gzip
import os
import subprocess
import sys
import tempfile
import time
import unittest
from contextlib import suppress
from pathlib import Path

import psutil
import pyspark

HERE = Path(__file__).resolve().parent
CORPUS = HERE.parent / "examples/corpus.ttl"
RELWEAVE = os.environ["RELWEAVE"]
SPARK = Path(pyspark.__file__).parent
NIF = "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
REJECTED = "<http://example.org/Ingrid> <http://www.wikidata.org/prop/direct/P26> <http://example.org/Tomas>"


def annotated(name):
    """The files of two names use the same labels for their blank nodes."""
    lines = [f'<urn:{name}:note> <{NIF}isString> "{name} was born in Bergen."']
    for node, start, end, entity in [("_:a", 0, 3, f"urn:{name}"), ("_:b", 16, 22, "http://example.org/Bergen")]:
        lines += [
            f"{node} <{NIF}referenceContext> <urn:{name}:note>",
            f'{node} <{NIF}beginIndex> "{start}"',
            f'{node} <{NIF}endIndex> "{end}"',
            f"{node} <http://www.w3.org/2005/11/its/rdf#taIdentRef> <{entity}>",
        ]
    return "".join(f"{line} .\r\n" for line in lines).encode("utf-8-sig")


def verdict():
    parts = "".join(
        f"<{RDF}{name}> {term} ; "
        for name, term in zip(["subject", "predicate", "object"], REJECTED.split(), strict=True)
    )
    return f"<urn:relweave:review> {{ [] {parts} <urn:relweave:verdict> <urn:relweave:Rejected> }}"


def relweave(*arguments):
    return subprocess.run([RELWEAVE, *arguments], check=True, capture_output=True, text=True).stdout


def kill_executor_after_linking(job):
    """Kills the executor that is first seen in a late step, and with it the shuffle files that it has."""
    while job.poll() is None:
        with suppress(psutil.Error):
            for process in psutil.Process(job.pid).children(recursive=True):
                if process.cmdline()[1:3] in [["cluster", step] for step in ["Encode-1", "Score-1", "Extend-1"]]:
                    return next(parent for parent in process.parents() if parent.name() == "java").kill()
        time.sleep(0.01)


class OnSpark(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.inputs, self.output = self.folder / "my input", self.folder / "output"
        self.inputs.mkdir()
        # Local executors leave their files in Spark's home.
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in ["bin", "jars", "python"]:
            (self.home / name).symlink_to(SPARK / name)

    def submit(self, *arguments, meanwhile=lambda job: None):
        command = [SPARK / "bin/spark-submit", "--master", "local-cluster[2,1,1024]"]
        for setting in ["spark.ui.enabled=false", "spark.sql.files.maxPartitionBytes=300"]:
            command += ["--conf", setting]
        command += [HERE / "enrich.py", "--output", self.output, *arguments]
        settings = {
            "SPARK_HOME": str(self.home),
            "PYSPARK_PYTHON": sys.executable,
            "SPARK_LOCAL_IP": "127.0.0.1",
            # Compiling well costs Java more than it saves in so short a job.
            "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1",
        }
        with tempfile.TemporaryFile("w+") as log:
            with subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder, env=os.environ | settings) as job:
                meanwhile(job)
            log.seek(0)
            return job.returncode, log.read()

    def test_two_executors_write_what_one_process_does_though_one_is_killed(self):
        (self.inputs / "eva.nt").write_bytes(annotated("Eva"))
        (self.inputs / "liv.nq.gz").write_bytes(gzip.compress(annotated("Liv")))
        (self.inputs / "verdict.trig.gz").write_bytes(gzip.compress(verdict().encode()))
        (self.inputs / "a note.txt").write_text("Tomas Brekke died in Bergen.")
        options = ["--job", "urn:nightly", "--min-confidence", "0.3"]
        status, log = self.submit("--input", CORPUS, self.inputs, *options, meanwhile=kill_executor_after_linking)
        self.assertEqual(status, 0, log)
        self.assertIn("Lost executor", log)
        self.assertIn("read 7 documents", log)

        relweave("enrich", "--file", CORPUS, *self.inputs.iterdir(), "--output", self.folder / "one.nq", *options)
        lines = sorted(line for part in self.output.glob("part-*.nq") for line in part.read_text().splitlines())
        self.assertEqual(lines, sorted((self.folder / "one.nq").read_text().splitlines()))
        self.assertTrue(any(line.startswith("<urn:Liv> ") for line in lines))
        self.assertFalse(any(line.startswith(REJECTED) for line in lines))

        store = self.folder / "db"
        relweave("load", "--location", store, "--file", CORPUS, *self.inputs.iterdir(), self.output)
        self.assertEqual(relweave("enrich", "--location", store, "--dry-run", *options), "")

    def test_a_failed_job_leaves_nothing(self):
        (self.inputs / "broken.nt").write_text("<urn:a> <urn:b> .\n")
        status, log = self.submit("--input", CORPUS, self.inputs)
        self.assertNotEqual(status, 0)
        self.assertRegex(log, r"\nerror: a part of file:\S+/broken.nt is not valid N-Triples.*`<urn:a> <urn:b> .`")
        self.assertEqual(list(self.folder.iterdir()), [self.inputs])

    def test_an_option_is_checked_before_anything_runs(self):
        status, log = self.submit("--input", CORPUS, "--min-confidence", "7")
        self.assertNotEqual(status, 0)
        self.assertIn("give a number from 0 to 1", log)
