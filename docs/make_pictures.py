"""Remake the pictures in docs/images/, the README's among them: `python docs/make_pictures.py`."""

import contextlib
import io
import shlex
import sys
import tempfile
from pathlib import Path

from trees_cli.main import run

IMAGES = Path(__file__).resolve().parent / "images"

# Each command writes the picture that it ends with.
COMMANDS = (
    "sweep --regions regions.png",
    "sweep --depths 1-10,none --repeats 200 --folds 5 --plot sweep.png",
    "sweep --depths 1-8,none --noise 0,0.12,0.3 --repeats 200 --plot noise.png",
    "sweep boston --vary max_features=1,2,4,8,13 --metric rmse --folds 5 --plot max_features.png",
    "sweep --vary noise=0,0.1,0.2,0.3,0.4 --depths 3 --repeats 200 --plot by_noise.png",
    "sweep --vary train_size=0.1,0.2,0.4,0.7,1 --depths 3 --repeats 200 --plot learning.png",
    "forest --repeats 50 --plot forest.png",
    "prune boston --plot prune.png",
    "compare --repeats 200 --plot compare.png",
    "export iris --set tree.max_depth=2 -o iris.svg",
)


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    # The results files that the commands also write are thrown away.
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for command in COMMANDS:
            *arguments, name = shlex.split(command)
            with contextlib.redirect_stdout(io.StringIO()):
                if status := run([*arguments, str(IMAGES / name), "--force"]):
                    sys.exit(status)


if __name__ == "__main__":
    main()
