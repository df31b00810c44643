"""The two commands that CI runs."""

import json
import shutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def baseline(trees):
    Path("mine.csv").write_text("x,y\n" + "".join(f"{n},{n % 7 > 2}\n" for n in range(40)))
    assert trees("sweep", "--data", "mine.csv", "--target", "y", "-o", "old/r.json").status == 0
    shutil.copytree("old", "new")


def edit(change):
    document = json.loads(Path("new/r.json").read_bytes())
    change(document)
    Path("new/r.json").write_text(json.dumps(document))


def raise_a_score(document):
    document["rows"][0]["test"] = round(document["rows"][0]["test"] + 0.002, 6)


@pytest.mark.parametrize(
    "pair", [("old", "new"), ("old/r.json", "new/r.json"), ("old", "new/r.json")]
)
def test_diff_ends_with_1_on_a_difference(trees, pair):
    assert trees("diff", *pair) == (0, "old/r.json and new/r.json agree.\n", "")
    edit(raise_a_score)
    outcome = trees("diff", *pair)
    assert outcome.status == 1
    assert "cause: release." in outcome.out
    assert "depth 1: test" in outcome.out and "+0.002" in outcome.out
    assert trees("diff", *pair, "--tolerance", 0.002).status == 0


def test_diff_says_when_the_config_differs_within_80_columns(trees):
    trees("sweep", "--data", "mine.csv", "--target", "y", "--depths", "1-90", "-o", "new/r.json")
    title, *table = trees("diff", "old", "new").out.splitlines()
    assert title.endswith("cause: config (depths).")
    assert max(map(len, table)) <= 80 and "more." in table[-1]


def test_a_file_in_only_one_folder_is_a_difference(trees):
    shutil.copy("new/r.json", "new/extra.json")
    outcome = trees("diff", "old", "new")
    assert outcome.status == 1 and "extra.json is only in new" in outcome.out


def test_markdown_keeps_a_users_text_as_text(trees):
    edit(lambda document: document["data"].update(target="<b>a|b</b> [x](y) _z_ a_b\n"))
    lines = trees("diff", "old", "new", "--markdown").out.splitlines()
    assert (
        lines[lines.index("| what | old | new | change |") + 2]
        == r"| data: target | y | \<b\>a\|b\</b\> \[x\](y) \_z\_ a_b\\n |  |"
    )


def test_check_finds_an_edited_score_and_writes_nothing(trees):
    edit(raise_a_score)
    before = {path: path.read_bytes() for path in Path().rglob("*.json")}
    outcome = trees("check", "old", "new/r.json")
    assert outcome.status == 1
    assert "old/r.json reproduces" in outcome.out and "new/r.json: accuracy" in outcome.out
    assert {path: path.read_bytes() for path in Path().rglob("*.json")} == before


def test_check_notices_other_data_but_not_other_line_endings(trees):
    Path("mine.csv").write_bytes(Path("mine.csv").read_bytes().replace(b"\n", b"\r\n"))
    assert trees("check", "old").status == 0
    Path("mine.csv").write_bytes(Path("mine.csv").read_bytes() + b"40,True\r\n")
    outcome = trees("check", "old")
    assert outcome.status == 1 and "cause: data." in outcome.out


def test_check_works_from_any_folder_and_never_resumes(trees, monkeypatch):
    monkeypatch.setattr("trees.experiments.running.execution.ResumeStore", pytest.fail)
    monkeypatch.chdir("old")
    assert trees("check", "r.json").status == 0


def test_check_goes_on_after_a_file_that_cannot_be_run(trees):
    edit(lambda document: document["config"]["dataset"].update(source="gone.csv"))
    outcome = trees("check", "new", "old")
    assert outcome.status == 2
    assert "gone.csv" in outcome.err and "old/r.json reproduces" in outcome.out


@pytest.mark.parametrize(
    "arguments",
    [
        ["check", "empty"],
        ["check", "missing.json"],
        ["diff", "empty", "empty"],
        ["diff", "old", "missing"],
        ["diff", "mine.csv", "old/r.json"],
        ["diff", "old", "new", "--tolerance", "nan"],
    ],
)
def test_nothing_to_compare_is_an_error_and_never_a_pass(trees, arguments):
    Path("empty").mkdir()
    assert trees(*arguments).status == 2
