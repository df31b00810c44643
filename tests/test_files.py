"""No failure leaves a half-written file, or damages an old one."""

import errno
import os
import stat
import tempfile
from pathlib import Path

import pytest

import trees as library
from trees.errors import TreesError
from trees.files import check_writable, discard_unfinished, open_atomically, write_atomically


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old.json").write_bytes(b"old")
    return tmp_path / "old.json"


def test_a_full_disk_leaves_the_old_file(old, monkeypatch):
    def fill_up(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    with pytest.raises(TreesError, match="no space left"):
        write_atomically(old, b"new")
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]


def test_an_interrupted_write_leaves_only_the_old_file(old):
    with pytest.raises(KeyboardInterrupt), open_atomically(old) as file:
        file.write(b"half")
        discard_unfinished()
        assert list(old.parent.iterdir()) == [old]
        raise KeyboardInterrupt
    assert old.read_bytes() == b"old"


def test_replacing_a_file_keeps_its_mode_and_links_to_it(old):
    old.chmod(0o600)
    link = old.with_name("link.json")
    link.symlink_to(old)
    write_atomically(link, b"new")
    assert link.is_symlink() and old.read_bytes() == b"new"
    assert stat.S_IMODE(old.stat().st_mode) == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    check_writable(pipe)
    write_atomically(pipe, b"new")
    assert os.read(reader, 10) == b"new" and pipe.is_fifo()
    os.close(reader)


def test_checking_an_output_leaves_no_trace(tmp_path):
    check_writable(tmp_path / "new" / "folder" / "out.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", [".", "old.json/out.json", "x" * 300])
def test_an_impossible_output_is_refused_beforehand(old, name):
    with pytest.raises(TreesError):
        check_writable(old.parent / name)


def test_a_read_only_folder_is_refused_beforehand():
    user = os.geteuid()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o555)
        os.seteuid(user or 65534)  # root may write anywhere, so it becomes nobody
        try:
            assert Path(folder).exists()
            with pytest.raises(TreesError, match="permission denied"):
                check_writable(Path(folder, "out.json"))
        finally:
            os.seteuid(user)


def test_a_path_that_cannot_be_looked_up_is_not_called_absent(trees):
    status, _, err = trees("sweep", "--data", "x" * 300 + ".csv", "--target", "y")
    assert status == 2 and "file name too long" in " ".join(err.split())


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_protected_under_any_name(old, link):
    link(other := old.with_name("other"), old)
    with pytest.raises(TreesError, match="would overwrite"):
        check_writable(other, protected=[old])


def test_a_folder_in_the_place_of_an_input_counts_as_its_loss(trees):
    config, table = Path("c.yaml"), Path("t.csv")
    table.write_text("x,y\n" + "".join(f"{k % 7},{'ab'[k % 2]}\n" for k in range(40)))
    config.write_text("dataset: {source: t.csv, target: y}\n")
    result = library.sweep(config)
    assert trees("sweep", config, "-o", "r.json").status == 0
    for path in config, table:
        path.unlink()
        path.mkdir()
    assert "has lost its config" in trees("check", "r.json").out
    with pytest.raises(TreesError, match="no longer where it was"):
        result.predictions()
