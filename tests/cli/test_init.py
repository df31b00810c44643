"""`trees init`."""

import json
from pathlib import Path

from trees.config.load import load_config
from trees.data.load import load_dataset

TABLE = (
    'Id,"5"" pipe: #1",no,w,"two\nlines",y\n'
    '1,1 kg,"x\ny: z",1,3,a\n2,2 kg,😀,2,4,b\n3,4 kg,\x85\x1b,1,4,a\n'
)


def test_the_config_reads_the_file_as_init_did(trees):
    Path("my data.csv").write_text(TABLE, encoding="utf-8")
    sets = ["--set", "dataset.strip=kg", "--set", "dataset.weight=w"]
    assert trees("init", "my data.csv", "--target", "y", *sets, "-o", "sub/c.yaml").status == 0
    assert "# - Id  # left out: identifier" in Path("sub/c.yaml").read_text(encoding="utf-8")
    config = load_config("sub/c.yaml").config
    data = load_dataset(config.dataset, config.split, 0)
    direct = trees("sweep", "--data", "my data.csv", "--target", "y", *sets, "-o", "-")
    assert data.sha256 == json.loads(direct.out)["data"]["sha256"]


def test_no_file_is_overwritten(trees):
    Path("t.csv").write_text("x,y\n1,a\n2,b\n")
    Path("t.yaml").write_text("mine")
    outcome = trees("init", "t.csv", "--target", "y")
    assert (outcome.status, Path("t.yaml").read_text()) == (2, "mine")
    assert "already exists" in outcome.err


def test_without_a_target_the_columns_are_listed(trees):
    Path("t.csv").write_text("x,y\n1,a\n2,b\n")
    outcome = trees("init", "t.csv")
    assert (outcome.status, Path("t.yaml").exists()) == (2, False)
    assert "'x', 'y'" in outcome.err
