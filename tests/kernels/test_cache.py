"""Compiled kernels are kept between runs."""

import os
import subprocess
import sys

SCRIPT = """
import numpy
from trees.kernels.runtime.arithmetic import _replace_by_log2, log2
print(log2(numpy.array([8.0]))[0], len(_replace_by_log2.stats.cache_hits))
"""


def test_a_kernel_is_loaded_from_disk_unless_its_file_is_damaged(tmp_path):
    def run():
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment).split()

    assert [run(), run()] == [[b"3.0", b"0"], [b"3.0", b"1"]]
    for path in tmp_path.rglob("trees.kernels.*"):
        path.write_bytes(path.read_bytes()[:20])
    assert [run(), run()] == [[b"3.0", b"0"], [b"3.0", b"1"]]
