"""The output folder. Its files appear whole or not at all, and never in place of an input."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from onefold.errors import OnefoldError
from onefold.outputs.tables import cannot_write

_SCRATCH = ".onefold-"


def check(out: Path, names: Iterable[str], inputs: Iterable[Path]) -> None:
    """Refuse now, before any work, if the files called `names` cannot or must not be written in `out`."""
    try:
        nearest = next(path for path in (out, *out.absolute().parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise OnefoldError(f"{nearest} is not a folder. Choose another --out.")
        # Only trying tells: permissions say nothing of a read-only or full disk.
        Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=nearest)).rmdir()
        sources = [path for path in inputs if path.exists()]
        for name in names:
            _check_target(out.resolve() / name, sources)
    except OSError as error:
        raise cannot_write(out, error) from error


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `out` if the block succeeds. Other files in `out` stay."""
    try:
        with ExitStack() as cleanup:
            for folder in reversed([path for path in (out, *out.parents) if not path.exists()]):
                folder.mkdir(exist_ok=True)
                cleanup.callback(_remove_if_empty, folder)
            # Inside `out`, so on the same disk, where a move is a rename.
            scratch = Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=out))
            cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
            new, old = scratch / "new", scratch / "old"
            new.mkdir()
            old.mkdir()
            yield new
            _swap(new, out, old)
    except OSError as error:
        raise cannot_write(out, error) from error


def _check_target(target: Path, sources: Iterable[Path]) -> None:
    if target.is_dir():
        raise OnefoldError(f"{target} is a folder, where a file is to be written. Move it, or choose another --out.")
    for source in sources:
        if target.exists() and target.samefile(source):
            raise OnefoldError(f"Writing {target} would replace the input {source}. Choose another --out.")


def _swap(new: Path, out: Path, old: Path) -> None:
    """Move the new files in. If one cannot go, say because Excel has the old one open, put everything back."""
    with ExitStack() as undo:
        for file in sorted(new.iterdir()):
            target = out / file.name
            _check_target(target, ())
            if os.path.lexists(target):
                undo.callback(target.replace(old / file.name).replace, target)
            undo.callback(file.replace(target).replace, file)
        undo.pop_all()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
