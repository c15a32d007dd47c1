"""Enrich RDF files on Apache Spark, and write the facts with their provenance as N-Quads.

    spark-submit enrich.py --input FILE... --output DIR [--parts N] [OPTIONS of relweave enrich]

The relweave binary lists the steps of a job and does all their work. This script only has Spark
move its output, a stream of frames that each name the part that they are for.
docs/cluster.md has the rest.
"""

import argparse
import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import IO, Any

from py4j.protocol import Py4JJavaError
from pyspark import RDD, Accumulator, AccumulatorParam, SparkContext, SparkFiles, TaskContext
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, Row, SparkSession
from pyspark.sql import functions as sql

Frame = tuple[int, bytes]
Tallies = dict[tuple[str, int], list[Frame]]

HEADER, HEADER_BYTES = "<II", 8
DRIVER = 0xFFFF_FFFF
WHOLE, LINES = 0, 1
BUNDLE = "relweave-job"
# A part of this much input has a few thousand short documents, and takes under a gigabyte.
PART_BYTES = 4 << 20
# The number of blocks in a shuffle is the square of the number of parts.
MOST_PARTS = 4000
# How many times larger a compressed file is assumed to be when unpacked.
COMPRESSION = 5


class Refusal(Exception):
    """An error that the user has to put right."""


class Latest(AccumulatorParam[Tallies]):
    """Keeps only the latest tallies of each task, so that one that runs twice is counted once."""

    def zero(self, value: Tallies) -> Tallies:
        return {}

    def addInPlace(self, value1: Tallies, value2: Tallies) -> Tallies:
        value1.update(value2)
        return value1


@contextmanager
def spooled(frames: Iterable[Frame]) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as file:
        for address, content in frames:
            file.writelines([struct.pack(HEADER, address, len(content)), content])
        file.seek(0)
        yield file


@dataclass
class Step:
    """Runs one step of the job on a partition."""

    name: str
    options: list[str]
    tallies: Accumulator[Tallies]

    def __call__(self, part: int, frames: Iterable[Frame]) -> Iterator[Frame]:
        folder = Path(SparkFiles.get(BUNDLE)).resolve()
        # Spark unpacks it without its permissions.
        (folder / "relweave").chmod(0o755)
        command = [str(folder / "relweave"), "cluster", self.name, "--part", str(part), "--shipped", str(folder)]
        tallies = []
        with (
            spooled(frames) as given,
            tempfile.TemporaryFile("w+", encoding="utf-8") as log,
            subprocess.Popen(
                command + self.options, stdin=given, stdout=subprocess.PIPE, stderr=log, env=environment()
            ) as process,
        ):
            assert process.stdout
            while len(header := process.stdout.read(HEADER_BYTES)) == HEADER_BYTES:
                address, length = struct.unpack(HEADER, header)
                frame = address, process.stdout.read(length)
                if address == DRIVER:
                    tallies.append(frame)
                else:
                    yield frame
            if status := process.wait():
                log.seek(0)
                cause = log.read().strip() or f"error: the step {self.name} {ending(status)}"
                raise RuntimeError(f"relweave says {json.dumps(cause)}")
        self.tallies.add({(self.name, part): tallies})


def ending(status: int) -> str:
    if status < 0:
        return f"was stopped by signal {-status}; if memory ran out, give more --parts or memory overhead"
    return f"ended with status {status}"


def environment() -> dict[str, str]:
    """A task gets the cores and the GPUs that Spark gave it, and the runtime that was shipped."""
    task = TaskContext.get()
    assert task
    given = {"RAYON_NUM_THREADS": str(max(1, int(task.cpus()))), "ORT_DYLIB_PATH": ""}
    if gpus := task.resources().get("gpu"):
        given["CUDA_VISIBLE_DEVICES"] = ",".join(gpus.addresses)
    return {**os.environ, **given}


def ask(step: str, options: list[str], frames: Iterable[Frame] = ()) -> str:
    """Runs the binary on the driver. In the release archive it is one folder above this file."""
    above = Path(__file__).resolve().parent.parent
    binary = os.environ.get("RELWEAVE") or shutil.which("relweave", path=above) or shutil.which("relweave")
    if not binary or not shutil.which(binary):
        raise Refusal("cannot find the relweave binary; put it on the PATH, or name it in RELWEAVE")
    with spooled(frames) as given:
        answer = subprocess.run([binary, "cluster", step, *options], stdin=given, stdout=subprocess.PIPE, check=False)
    if answer.returncode:
        sys.exit(answer.returncode)
    return answer.stdout.decode()


def ship(context: SparkContext, files: dict[str, str], folder: Path) -> None:
    archive = folder / f"{BUNDLE}.tar"
    with tarfile.open(archive, "w", dereference=True) as bundle:
        for name, path in files.items():
            bundle.add(path, name)
    context.addArchive(f"{archive.as_uri()}#{BUNDLE}")


def files(spark: SparkSession, inputs: list[str], form: str) -> DataFrame:
    read = spark.read.format(form).option("recursiveFileLookup", True).load(inputs)
    return read.withColumn("url", sql.col("_metadata.file_path"))


def default_parts(spark: SparkSession, inputs: list[str]) -> int:
    factor = sql.when(sql.col("url").rlike(r"(?i)\.(gz|bz2)$"), COMPRESSION).otherwise(1)
    size = files(spark, inputs, "binaryFile").agg(sql.sum(sql.col("length") * factor)).collect()[0][0] or 0
    return max(min(size // PART_BYTES, MOST_PARTS), spark.sparkContext.defaultParallelism)


def pieces(rows: Iterable[Row]) -> Iterator[Frame]:
    for url, lines in groupby(rows, lambda row: row[0]):
        while some := [line for _, line in islice(lines, 10_000)]:
            yield LINES, b"\n".join([url.encode(), *some])


def read(spark: SparkSession, inputs: list[str], by_lines: str) -> RDD[Frame]:
    for path in inputs:
        if not files(spark, [path], "binaryFile").inputFiles():
            raise Refusal(f"{path} has no file to read; Spark skips those whose names start with _ or .")
    has_lines = sql.col("url").rlike(by_lines)
    lines = files(spark, inputs, "text").where(has_lines).select("url", sql.col("value").cast("binary"))
    whole = files(spark, inputs, "binaryFile").where(~has_lines).select("url", "content")
    return lines.rdd.mapPartitions(pieces) + whole.rdd.map(lambda row: (WHOLE, row[0].encode() + b"\n" + row[1]))


def enrich(
    given: RDD[Frame], outline: dict[str, Any], parts: int, options: list[str]
) -> tuple[RDD[Frame], Accumulator[Tallies]]:
    """Chains the steps. Returns the last one's frames, and the accumulator that will have the tallies."""
    context = given.context
    tallies = context.accumulator(Tallies(), Latest())
    options = [*options, "--parts", str(parts)]
    written = given.mapPartitionsWithIndex(Step(outline["input"], options, tallies))
    shuffled = {outline["input"]: written.partitionBy(parts, int)}
    for name, reads in outline["steps"]:
        # A union of shuffles with one partitioner keeps their partitions together.
        received = context.union([shuffled[earlier] for earlier in reads])
        assert received.getNumPartitions() == parts
        written = received.setName(name).mapPartitionsWithIndex(Step(name, options, tallies))
        shuffled[name] = written.partitionBy(parts, int)
    return written, tallies


class Output:
    """The output folder, which appears only once it is complete."""

    def __init__(self, spark: SparkSession, folder: str) -> None:
        session: Any = spark
        self.path = session._jvm.org.apache.hadoop.fs.Path
        self.system = self.path(folder).getFileSystem(session._jsc.hadoopConfiguration())
        self.folder = self.system.makeQualified(self.path(folder))
        self.draft = self.folder.suffix(f".unfinished-{spark.sparkContext.applicationId}")
        if self.system.exists(self.folder) and len(self.system.listStatus(self.folder)):
            raise Refusal(f"{folder} is there already; give a new or empty folder")

    def write(self, frames: RDD[Frame]) -> None:
        try:
            frames.map(lambda frame: frame[1].removesuffix(b"\n")).saveAsTextFile(self.draft.toString())
        except BaseException:
            self.system.delete(self.draft, True)
            raise
        self.system.delete(self.path(self.draft, "_SUCCESS"), False)
        for part in self.system.listStatus(self.draft):
            self.move(part.getPath(), part.getPath().suffix(".nq"))
        self.move(self.draft, self.folder)
        # Last, because an object store moves a folder file by file.
        self.system.create(self.path(self.folder, "_SUCCESS")).close()

    def move(self, old: Any, new: Any) -> None:
        """Renames `old` to `new`, which must not exist or be an empty folder."""
        with suppress(Py4JJavaError):
            if (not self.system.exists(new) or self.system.delete(new, False)) and self.system.rename(old, new):
                return
        raise Refusal(f"the result is whole in {self.draft.toString()}, but cannot be moved to {new.toString()}")


def run(inputs: list[str], folder: str, parts: int | None, options: list[str]) -> None:
    outline = json.loads(ask("outline", options))
    with tempfile.TemporaryDirectory() as scratch, SparkSession.builder.getOrCreate() as spark:
        context = spark.sparkContext
        context.setLogLevel(context.getConf().get("spark.log.level", "WARN"))
        output = Output(spark, folder)
        given = read(spark, inputs, outline["lines"])
        ship(context, outline["files"], Path(scratch))
        lines, tallies = enrich(given, outline, parts or default_parts(spark, inputs), options)
        output.write(lines)
        counted = [frame for frames in tallies.value.values() for frame in frames]
    print(ask("summary", [], counted), end="", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("--input", nargs="+", action="extend", required=True, metavar="FILE", help="files or folders")
    parser.add_argument("--output", required=True, metavar="DIR", help="a new or empty folder")
    parser.add_argument("--parts", type=int, metavar="N", help="the tasks of each step [default: by the input's size]")
    arguments, options = parser.parse_known_args()
    if arguments.parts is not None and arguments.parts < 1:
        parser.error("--parts must be 1 or more")
    try:
        run(arguments.input, arguments.output, arguments.parts, options)
    except Py4JJavaError as error:
        said = re.search(r'relweave says (".*")$', str(error), re.MULTILINE)
        sys.exit(json.loads(said[1]) if said else f"error: {error.java_exception.toString()}")
    except (Refusal, PySparkException) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
