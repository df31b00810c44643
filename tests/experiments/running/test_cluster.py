"""A real scheduler and two worker processes, all on 127.0.0.1."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import sample_tasks
from distributed import Client

import trees as package
from trees.errors import TreesError
from trees.experiments.running import Execution, cluster, run_tasks

LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
TESTS = Path(__file__).parents[2]
ROOT = Path(package.__file__).parents[1]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def dask(folder, *arguments, path=()):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [*path, ROOT, TESTS]))}
    command = [sys.executable, "-m", "dask", *arguments, *LOCAL]
    with subprocess.Popen(
        command, cwd=folder, env=environment, stderr=subprocess.DEVNULL
    ) as process:
        try:
            yield process
        finally:
            process.kill()


class LocalCluster:
    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        file = folder / "scheduler.json"
        arguments = ["scheduler", "--port", "0", "--scheduler-file", file]
        self.scheduler = stack.enter_context(dask(folder, *arguments))
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)
        stack.callback(self.client.close, timeout=5)

    def worker(self, path=()):
        options = ["--nthreads", "1", "--no-nanny", "--local-directory", self.folder]
        return dask(self.folder, "worker", self.address, *options, path=path)

    def wait_for(self, workers):
        wait_until(lambda: len(self.client.nthreads()) == workers)

    def keep(self, workers):
        for _ in range(workers - len(self.client.nthreads())):
            self.stack.enter_context(self.worker())
        self.wait_for(workers)

    def run(self, function, shared, tasks):
        return list(run_tasks(function, shared, tasks, Execution(scheduler=self.address), str))

    def chunks(self):
        def list_plugins(dask_scheduler):
            return [name for name in dask_scheduler.worker_plugins if "Client-" in name]

        return self.client.run_on_scheduler(list_plugins)


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with ExitStack() as stack:
        yield LocalCluster(tmp_path_factory.mktemp("cluster"), stack)


@pytest.fixture
def local(started):
    started.keep(workers=2)
    return started


def receipts(folder):
    return [path.read_text() for path in folder.glob("received-*")]


def test_the_table_goes_to_each_worker_once_and_is_freed(local, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CHUNK_BYTES", 100)
    table = sample_tasks.Table(tmp_path)
    with Execution(scheduler=local.address) as execution:
        for _ in range(2):
            outputs = run_tasks(sample_tasks.add_slowly, table, range(20), execution, str)
            assert list(outputs) == list(range(100, 120))
        assert len(local.chunks()) > 1
    assert receipts(tmp_path) == ["x", "x"]
    wait_until(lambda: not local.chunks())


def test_tasks_arrive_as_they_were_sent(local):
    tasks = [(len, "abc"), {"a": [1]}, range(3), None, None]
    assert local.run(sample_tasks.echo, None, tasks) == [(None, task) for task in tasks]


def test_a_tasks_error_keeps_its_words(local):
    with pytest.raises(TreesError, match=r"Too few rows\.\nAdd some"):
        local.run(sample_tasks.refuse, None, [1, 2])


@pytest.mark.parametrize(
    "command",
    [
        ["sweep", "--repeats", 30, "--folds", 3],
        ["sweep", "boston", "--vary", "n_trees=10,60", "--vary", "train_size=0.5,1"],
        ["forest", "boston", "--n-trees", 70],
        ["prune", "iris"],
        ["boost", "iris", "--repeats", 2, "--folds", 2],
        ["compare", "--repeats", 3],
    ],
    ids=lambda command: command[0],
)
def test_a_cluster_writes_the_same_bytes_as_threads(local, trees, command):
    assert trees(*command, "-o", "threads.json").status == 0
    assert trees(*command, "-o", "cluster.json", "--scheduler", local.address).status == 0
    assert Path("cluster.json").read_bytes() == Path("threads.json").read_bytes()


def test_a_killed_command_leaves_no_table_on_the_cluster(local, start_trees):
    wait_until(lambda: not local.chunks())
    process = start_trees("forest", "--repeats", 100_000, "--scheduler", local.address)
    wait_until(local.chunks)
    process.kill()
    wait_until(lambda: not local.chunks())


def test_a_worker_killed_in_mid_run_changes_nothing(local, tmp_path):
    outputs = local.run(sample_tasks.kill_one_worker, sample_tasks.Table(tmp_path), range(40))
    assert outputs == list(range(100, 140))
    assert len(local.client.nthreads()) == 1
    assert receipts(tmp_path) == ["x", "x"]


@pytest.mark.parametrize("patch", ["# another commit", "raise ModuleNotFoundError"])
def test_a_worker_with_other_sources_or_none_is_refused(started, tmp_path, patch):
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(package.__file__).parent, tmp_path / "trees", ignore=ignore)
    with (tmp_path / "trees" / "__init__.py").open("a") as source:
        source.write(patch)
    others = len(started.client.nthreads())
    with started.worker(path=[tmp_path]):
        started.wait_for(others + 1)
        with pytest.raises(TreesError, match=r"worker at .* has another version of trees"):
            started.run(sample_tasks.echo, None, [1])
    started.wait_for(others)


def test_a_scheduler_without_workers_or_lost_in_mid_run_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "FIRST_WORKER_SECONDS", 0.2)
    with ExitStack() as stack:
        own = LocalCluster(tmp_path, stack)
        with pytest.raises(TreesError, match="has no workers"):
            own.run(sample_tasks.echo, None, [1])
        own.keep(workers=1)
        own.client.close()
        execution = Execution(scheduler=own.address)
        table = sample_tasks.Table(tmp_path)
        outputs = run_tasks(sample_tasks.add_slowly, table, range(1000), execution, str)
        next(outputs)
        own.scheduler.kill()
        with pytest.raises(TreesError, match="Lost the scheduler"):
            list(outputs)


@pytest.mark.parametrize("is_listening", [True, False])
def test_a_silent_scheduler_is_reported(trees, monkeypatch, is_listening):
    monkeypatch.setattr(cluster, "ANSWER_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if is_listening:
            silent.listen()
        outcome = trees("sweep", "--scheduler", f"127.0.0.1:{silent.getsockname()[1]}")
    assert outcome.status == 2
    assert "No Dask scheduler answered" in outcome.err
    assert not Path("results").exists()
