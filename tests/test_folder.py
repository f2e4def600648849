"""Outputs appear whole or not at all, and never replace an input."""

import errno
import tempfile
from pathlib import Path

import pytest

from onefold.errors import OnefoldError
from onefold.outputs.folder import check, staged


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/bridge.csv").write_text("old")
    (tmp_path / "out/notes.txt").write_text("mine")
    return tmp_path / "out"


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_check_changes_nothing(out):
    check(out / "new/deeper", ["bridge.csv"], [out / "bridge.csv"])
    check(out, ["bridge.csv"], [out / "notes.txt"])
    assert contents(out) == {"bridge.csv": "old", "notes.txt": "mine"}


@pytest.mark.parametrize("place", ["notes.txt", "notes.txt/deeper"])
def test_a_file_is_not_a_folder(out, place):
    with pytest.raises(OnefoldError, match=r"notes\.txt is not a folder"):
        check(out / place, ["bridge.csv"], [])


def test_a_folder_that_cannot_be_written(out, monkeypatch):
    def refuse(**_):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(tempfile, "mkdtemp", refuse)  # Permissions would not stop root.
    with pytest.raises(OnefoldError, match="out: Permission denied"):
        check(out, ["bridge.csv"], [])


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_safe_through_a_link(out, tmp_path, link):
    link(tmp_path / "input.csv", out / "bridge.csv")
    (tmp_path / "alias").symlink_to(out)
    for folder in (out, tmp_path / "alias", out / "new/.."):
        with pytest.raises(OnefoldError, match=r"would replace the input .*input\.csv"):
            check(folder, ["master.csv", "bridge.csv"], [tmp_path / "input.csv"])


def test_files_arrive_at_the_end_and_others_stay(out):
    with staged(out) as scratch:
        (scratch / "bridge.csv").write_text("new")
        assert (out / "bridge.csv").read_text() == "old"
    assert contents(out) == {"bridge.csv": "new", "notes.txt": "mine"}


def test_an_interrupted_run_leaves_no_folder(tmp_path):
    with pytest.raises(KeyboardInterrupt), staged(tmp_path / "new/out") as scratch:
        (scratch / "bridge.csv").write_text("new")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {}


def test_a_full_disk_leaves_the_old_files(out):
    with pytest.raises(OnefoldError, match="the disk is full"), staged(out) as scratch:
        (scratch / "bridge.csv").write_text("new")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert contents(out) == {"bridge.csv": "old", "notes.txt": "mine"}


def test_one_file_that_cannot_move_takes_the_others_back(out):
    with pytest.raises(OnefoldError, match=r"review\.csv is a folder"), staged(out) as scratch:
        for name in ("bridge.csv", "master.csv", "review.csv"):
            (scratch / name).write_text("new")
        (out / "review.csv").mkdir()
    (out / "review.csv").rmdir()
    assert contents(out) == {"bridge.csv": "old", "notes.txt": "mine"}
