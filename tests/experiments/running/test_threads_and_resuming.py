"""Tasks on threads, and picking up a run that stopped."""

import os
import time
from pathlib import Path

import pytest

from trees.errors import TreesError
from trees.experiments.running import Execution, resume, run_groups, run_tasks

TASKS = range(20)
SQUARES = [task * task for task in TASKS]


def square(calls, task):
    calls.append(task)
    return task * task


def zeros(size, task):
    return bytes(size)


def run(key="key", tasks=TASKS, stop_after=None, resuming=True):
    """The outputs, and the tasks that had to be computed."""
    calls, outputs = [], []
    try:
        with Execution(jobs=1, resume=resuming) as execution:
            for output in run_tasks(square, calls, tasks, execution, lambda: key):
                outputs.append(output)
                if len(outputs) == stop_after:
                    raise KeyboardInterrupt
    except KeyboardInterrupt:
        pass
    return outputs, calls


def stored():
    return sorted(resume.store_folder().glob("*"))


@pytest.fixture
def long_run(monkeypatch):
    monkeypatch.setattr(resume, "SHORT_SECONDS", 0)
    monkeypatch.setattr(resume, "BYTES_PER_SECOND", 1e15)


@pytest.mark.parametrize("jobs", [1, 2, 7, -1])
def test_outputs_come_in_order_with_their_progress(jobs):
    steps = []
    execution = Execution(jobs, progress=lambda *step: steps.append(step))
    assert list(run_tasks(square, [], TASKS, execution, str)) == SQUARES
    assert steps == [(done, 20) for done in range(21)]


def test_only_a_few_tasks_run_ahead():
    calls = []
    outputs = run_tasks(square, calls, range(10_000), Execution(jobs=2), str)
    next(outputs)
    outputs.close()
    assert len(calls) < 10


def test_no_threads_is_refused():
    with pytest.raises(TreesError, match="jobs is 0"):
        Execution(jobs=0)


def test_a_short_run_touches_neither_the_disk_nor_its_key(monkeypatch):
    monkeypatch.setattr(resume, "SHORT_SECONDS", 3600)
    assert list(run_tasks(square, [], TASKS, Execution(resume=True), pytest.fail)) == SQUARES
    assert not resume.store_folder().exists()


def test_a_run_stopped_twice_ends_the_same_and_cleans_up(long_run):
    run(stop_after=5)
    assert run(stop_after=12)[1] == list(range(5, 12))
    assert run() == (SQUARES, list(range(12, 20)))
    assert not stored()


def test_an_earlier_stage_is_kept_until_the_whole_run_succeeds(long_run):
    with pytest.raises(KeyboardInterrupt), Execution(resume=True) as execution:
        list(run_tasks(square, [], TASKS, execution, lambda: "key"))
        raise KeyboardInterrupt
    assert run() == (SQUARES, [])


def test_a_run_of_many_stages_holds_no_file_open_between_them(long_run):
    for expected in (list(TASKS) * 30, []):  # it writes its stages, and then reads them back
        calls = []
        with pytest.raises(KeyboardInterrupt), Execution(jobs=1, resume=True) as execution:
            before = len(list(Path("/dev/fd").iterdir()))
            for _ in range(30):
                assert list(run_tasks(square, calls, TASKS, execution, str)) == SQUARES
            assert len(list(Path("/dev/fd").iterdir())) <= before
            raise KeyboardInterrupt
        assert calls == expected


def test_a_finished_group_is_kept_as_its_summary_alone(long_run):
    def gather(group, outputs):
        total = 0
        for output in outputs:
            total += output
            if output == stop_at:
                raise KeyboardInterrupt
        return group, total

    stop_at = 12 * 12
    with pytest.raises(KeyboardInterrupt):
        list(run_groups(square, [], 4, 5, gather, Execution(resume=True), str))
    calls, notices, stop_at = [], [], None
    execution = Execution(jobs=1, resume=True, notice=notices.append)
    summaries = list(run_groups(square, calls, 4, 5, gather, execution, str))
    assert summaries == [(group, sum(SQUARES[5 * group : 5 * group + 5])) for group in range(4)]
    assert calls == list(range(13, 20))
    assert notices == ["Resuming: 13 of 20 tasks were done."] and not stored()


def test_the_outputs_of_finished_groups_take_no_room(long_run):
    with Execution(resume=True) as execution:
        groups = run_groups(zeros, 10_000, 4, 5, lambda _, all: len(list(all)), execution, str)
        assert list(groups) == [5] * 4
        assert sum(path.stat().st_size for path in stored()) < 1000


def test_another_config_tasks_or_engine_starts_afresh(long_run, monkeypatch):
    run(stop_after=5)
    assert run(key="other")[1] == list(TASKS)
    assert run(tasks=range(1, 21))[1] == list(range(1, 21))
    assert run(resuming=False)[1] == list(TASKS)
    monkeypatch.setattr(resume, "source_hash", lambda: "other")
    assert run()[1] == list(TASKS)
    assert len(stored()) == 1


def test_damage_anywhere_in_the_store_only_costs_work(long_run):
    run(stop_after=3)
    (path,) = stored()
    whole = path.read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            path.touch(mode=0o600)
            path.write_bytes(damaged)
            assert run()[0] == SQUARES


@pytest.mark.parametrize("opened", ["folder", "file"])
def test_a_store_that_others_could_have_written_is_not_read(long_run, opened):
    run(stop_after=5)
    (path,) = stored()
    assert not (path.stat().st_mode | path.parent.stat().st_mode) & 0o077
    (path if opened == "file" else path.parent).chmod(0o777)
    assert run() == (SQUARES, list(TASKS))


def test_another_users_store_is_not_read(long_run, monkeypatch):
    run(stop_after=5)
    monkeypatch.setattr(os, "getuid", lambda: os.geteuid() + 1)
    assert run() == (SQUARES, list(TASKS))


def test_a_store_that_cannot_be_written_fails_no_run(long_run, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    assert run()[0] == SQUARES


def test_big_outputs_are_kept_only_within_the_budget(long_run, monkeypatch):
    monkeypatch.setattr(resume, "MAX_RESUME_BYTES", 35_000)
    with Execution(resume=True) as execution:
        assert len(list(run_tasks(zeros, 10_000, TASKS, execution, str))) == 20
        assert 30_000 < stored()[0].stat().st_size <= 35_000


def test_a_run_that_nobody_came_back_for_is_removed(long_run):
    run(stop_after=5)
    long_ago = time.time() - resume.KEPT_SECONDS - 1
    os.utime(stored()[0], (long_ago, long_ago))
    run(key="other")
    assert not stored()
