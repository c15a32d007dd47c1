"""The wheel's commands. Each becomes the program of its name, which lies here beside ONNX Runtime."""

import os
import sys
from pathlib import Path
from typing import NoReturn


def launch(program: str) -> NoReturn:
    os.execv(Path(__file__).with_name(program), [program, *sys.argv[1:]])


def relweave() -> NoReturn:
    launch("relweave")


def relweave_train() -> NoReturn:
    launch("relweave-train")
