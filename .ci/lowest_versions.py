"""Print a pin for the lowest version of each dependency that pyproject.toml allows."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = project["optional-dependencies"]
optional = [one for name in ("sklearn", "onnx", "dask", "test") for one in extras[name]]
for requirement in [*project["dependencies"], *optional]:
    if bound := re.match(r"([\w-]+)>=([\d.]+)", requirement):
        print(f"{bound[1]}=={bound[2]}")
