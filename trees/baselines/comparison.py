"""How each experiment's results moved, why, and whether that fails a check."""

import subprocess
from dataclasses import dataclass, field, replace
from decimal import Decimal
from os import PathLike, fsdecode
from pathlib import Path
from typing import Any

from trees.config.paths import shortest_way
from trees.errors import TreesError
from trees.files import exists
from trees.results.diff import Change, Presence, diff_results
from trees.results.document import Result
from trees.results.files import find_results, is_results_name, parse_result, read_result

GATES = ("change", "worse")


@dataclass(frozen=True)
class Comparison:
    """One experiment, before and after. `problem` says why a side is missing."""

    name: str
    old: Result | None = None
    new: Result | None = None
    changes: list[Change] = field(default_factory=list)
    problem: str = ""
    broken: list[str] = field(default_factory=list)  # the claims of `expect` that do not hold
    notes: list[str] = field(default_factory=list)
    is_worse: bool = False  # judged only under `--fail-on worse`

    @property
    def differs(self) -> bool:
        return bool(self.changes or self.problem)

    @property
    def causes(self) -> list[str]:
        """`config`, `data` or both. If neither moved the results, the `release` did."""
        keys = [change.where for change in self.changes if change.part == "config"]
        # The hash is of the table as it was read, which some settings change too.
        reads: tuple[str, ...] = ("dataset.", "split.group", "split.time")
        if self.new and self.new.config.dataset.source == "apartments":
            reads += ("seed",)
        is_other_table = any(change[:2] == ("data", "sha256") for change in self.changes)
        is_edited = is_other_table and not any(key.startswith(reads) for key in keys)
        if self.old and self.new and self.old.format != self.new.format:
            # A release's new defaults change it as well, and show in how the table was read.
            read = ("task", "features", "classes", "split", "reading: kinds")
            is_edited &= not any(
                it.part == "data" and it.where.startswith(read) for it in self.changes
            )
        causes = ["config"] * bool(keys) + ["data"] * is_edited
        return causes or ["release"] * bool(self.changes)

    def as_json(self) -> dict[str, Any]:
        sides = {"old": self.old, "new": self.new}
        return {
            "name": self.name,
            "differs": self.differs,
            "causes": self.causes,
            **{
                side: it and {"metric": it.metric, "test": headline_score(it)}
                for side, it in sides.items()
            },
            "problem": self.problem or None,
            "broken": self.broken,
            "notes": self.notes,
            "changes": [
                {
                    key: it.value if isinstance(it, Presence) else it
                    for key, it in one._asdict().items()
                }
                for one in self.changes
            ],
        }


@dataclass(frozen=True)
class Comparisons:
    """What `trees.run`, `trees.check` and `trees.diff` return. It is true if it `passed`."""

    experiments: list[Comparison]
    fail_on: str | None = "change"  # None: only a broken claim fails
    errors: list[TreesError] = field(default_factory=list)  # of files that could not be checked

    def fails(self, one: Comparison) -> bool:
        is_over = {"change": one.differs, "worse": one.is_worse, None: False}[self.fail_on]
        return is_over or bool(one.broken)

    @property
    def passed(self) -> bool:
        return not (self.errors or any(map(self.fails, self.experiments)))

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        failed = sum(map(self.fails, self.experiments)) + len(self.errors)
        return (
            f"<Comparisons: {len(self.experiments) + len(self.errors):,}, of which {failed:,} fail>"
        )


def check_gate(fail_on: str, tolerance: float) -> None:
    if fail_on not in GATES:
        raise TreesError(f"Cannot fail on {fail_on!r}.", f"Use --fail-on {' or '.join(GATES)}.")
    if not tolerance >= 0:
        raise TreesError(f"The tolerance is {tolerance}.", "Use a --tolerance of 0 or more.")


def headline_score(result: Result) -> float | None:
    if result.summary:
        return result.summary.test
    from trees.display.labels import summary_of  # takes NumPy, which a plain diff does without

    return summary_of(result).test if result.rows else None


def compare_results(
    name: str, old: Result, new: Result, tolerance: float = 0.0, fail_on: str = "change"
) -> Comparison:
    changes = diff_results(old, new, tolerance)
    is_worse = fail_on == "worse" and _is_worse(name, old, new, tolerance)
    found = Comparison(name, old, new, changes, is_worse=is_worse)
    split, is_by_time = new.config.split, new.data.split.time is not None
    is_same_draw = (old.config.seed, old.config.split) == (new.config.seed, split)
    is_held = split.stable and is_same_draw and not is_by_time  # no edit moves another row
    if not changes or is_held or not _has_other_test_rows(old, new):
        return found
    note = "The test rows changed, so some of the difference is luck."
    if "data" in found.causes and not (is_by_time or split.test_source or split.stable):
        note += " split.stable: true keeps them through edits of the data."
    return replace(found, notes=[note])


def _has_other_test_rows(old: Result, new: Result) -> bool:
    """The hash covers the rows' cells, so it can only be compared between the same columns."""
    before, after = old.data, new.data
    if before.test_hash and after.test_hash and {*before.features} == {*after.features}:
        return before.test_hash != after.test_hash
    counts = (before.rows, before.test_rows) != (after.rows, after.test_rows)
    return counts or old.config.seed != new.config.seed


def _is_worse(name: str, old: Result, new: Result, tolerance: float) -> bool:
    from trees.display.labels import scale_of

    before, after = scale_of(old), scale_of(new)
    for what, sides in (
        ("metric", (before.label, after.label)),
        ("command", (old.command, new.command)),
    ):
        if sides[0] != sides[1]:
            raise TreesError(
                f"{name}: the {what} was {sides[0]} and is now {sides[1]}, so neither is worse.",
                "Accept the change with `trees run`, or use --fail-on change.",
            )
    was, now = headline_score(old), headline_score(new)
    if was is None or now is None:
        return was is not None
    # In the digits that the files show, 0.81 - 0.8 is exactly 0.01.
    return after.metric.sign * (Decimal(repr(was)) - Decimal(repr(now))) > Decimal(repr(tolerance))


def diff(
    *paths: str | PathLike[str],
    against: str | None = None,
    tolerance: float = 0.0,
    fail_on: str = "change",
) -> Comparisons:
    """Compare two results files or two folders; or, `against` a git revision, any as they were."""
    check_gate(fail_on, tolerance)
    if against is not None:
        pairs = _pair_with_revision(against, list(map(Path, paths or ["results"])))
    elif len(paths) == 2:
        pairs = _pair_paths(Path(paths[0]), Path(paths[1]))
    else:
        raise TreesError("diff takes two paths, OLD and NEW.", "Or give --against a git revision.")
    return Comparisons(
        [
            compare_results(name, old, new, tolerance, fail_on)
            if old and new
            else Comparison(name, old, new, problem=problem)
            for name, old, new, problem in pairs
        ],
        fail_on,
    )


_Pair = tuple[str, Result | None, Result | None, str]  # its name, and the problem if one is None


def _pair_paths(old: Path, new: Path) -> list[_Pair]:
    if not (old.is_dir() and new.is_dir()):
        # As with diff(1), a folder beside a file stands for the file of that name in it.
        old, new = old / new.name if old.is_dir() else old, new / old.name if new.is_dir() else new
        return [(f"{old} and {new}", read_result(old), read_result(new), "")]
    in_old, in_new = set(find_results(old)), set(find_results(new))
    if not in_old | in_new:
        raise TreesError(f"Neither {old} nor {new} holds a results file.", "Check the paths.")
    return [
        (
            f"{old / name} and {new / name}" if name in in_old and name in in_new else str(name),
            read_result(old / name) if name in in_old else None,
            read_result(new / name) if name in in_new else None,
            f"is only in {old if name in in_old else new}",
        )
        for name in sorted(in_old | in_new)
    ]


def _pair_with_revision(revision: str, paths: list[Path]) -> list[_Pair]:
    commit = _find_commit(revision)
    then: dict[Path, str] = {}
    now: set[Path] = set()
    for given in paths:
        path = shortest_way(given)
        stored = _find_blobs(commit, path)
        if path.is_dir():
            present = [path / name for name in find_results(path)]
        else:
            present = [path] if exists(path) else []
        if not (stored or present):
            cause = f"{given} holds no results file, now or at {revision}."
            raise TreesError(cause, "Check the path.")
        then |= stored
        now.update(present)

    def read_stored(path: Path) -> Result:
        content = _git("cat-file", "blob", then[path])
        return parse_result(content, path, f"{revision}:{path.as_posix()}")

    return [
        (
            path.as_posix(),
            read_stored(path) if path in then else None,
            read_result(path) if path in now else None,
            f"{'was removed' if path in then else 'is new'} since {revision}",
        )
        for path in sorted(now | then.keys())
    ]


def _find_commit(revision: str) -> str:
    _git("rev-parse", "--git-dir")  # outside a repository, that is the error to give
    try:
        commit = _git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except TreesError:
        raise TreesError(
            f"git knows no revision {revision!r}.",
            "Check its name. A shallow clone, as in CI, must fetch it first.",
        ) from None
    return commit.decode().strip()


def _find_blobs(commit: str, path: Path) -> dict[Path, str]:
    """The results files at or below `path` in a commit, each with the name of its blob."""
    listing = _git("--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", str(path))
    blobs = {}
    for entry in filter(None, listing.split(b"\0")):
        facts, name = entry.split(b"\t", 1)  # the facts are its mode, type and blob
        if (file := Path(fsdecode(name))) == path or is_results_name(file.relative_to(path)):
            blobs[file] = facts.split()[2].decode()
    return blobs


def _git(*arguments: str) -> bytes:
    try:
        ended = subprocess.run(["git", *arguments], capture_output=True, check=False)
    except (OSError, ValueError) as error:
        raise TreesError(
            f"Cannot run git: {error}.", "Install it, or compare two folders."
        ) from None
    if ended.returncode:
        reason = ended.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise TreesError(f"git failed: {reason}", "Run this inside a git repository.")
    return ended.stdout
