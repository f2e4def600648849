"""How kernels are compiled, cached and spread over the cores.

Kernels allocate nothing: callers pass the output and scratch arrays. That lets Numba drop reference counting,
which threads would otherwise fight over.
"""

import hashlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
import polars as pl
from llvmlite import ir
from numba.core import cgutils, event
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

from onefold.notices import log

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Answer = TypeVar("Answer")

# Numba compiles a helper again for each width of integer that it is called with, so places are widened first.
wide = cast(Callable[[Any], int], np.int64)


@cache
def _cache_folder() -> str:
    # Numba checks only a kernel's own file for changes, so the folder is named after all of them.
    code = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    root = numba.config.CACHE_DIR or platformdirs.user_cache_dir("onefold")
    return str(Path(root, hashlib.sha256(code).hexdigest()[:16]))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _cache_folder()
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, _nrt=False, error_model="numpy")(function))
    finally:
        numba.config.CACHE_DIR = users_folder


def helper(function: Function) -> Function:
    """Let kernels call a function. From Python it stays plain Python."""
    return cast(Function, register_jitable(_nrt=False, error_model="numpy")(function))


def inline(function: Function) -> Function:
    """A helper so small or so hot that calling it would cost more than running it."""
    return cast(Function, register_jitable(forceinline=True, _nrt=False, error_model="numpy")(function))


def view(function: Function) -> Function:
    """A helper that returns part of an array. Without reference counting, Numba allows that only inline."""
    return cast(Function, numba.njit(inline="always")(function))


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(context: Any, array: Any, place: Any) -> Any:
    """In a kernel, `prefetch(array, place)` starts loading that item or row into the cache."""

    def emit(target: Any, builder: Any, signature: Any, arguments: Any) -> None:
        struct = target.make_array(signature.args[0])(target, builder, arguments[0])
        offset = builder.mul(arguments[1], builder.extract_value(struct.strides, 0))
        address = builder.gep(builder.bitcast(struct.data, cgutils.voidptr_t), [offset])
        hints = [cgutils.int32_t(hint) for hint in (0, 3, 1)]  # to read, to keep, as data
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind), [address, *hints])

    return numba.void(array, numba.int64), emit


def each(work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """Map over as many threads as Polars uses, keeping the order."""
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(work, items))


def in_slices(work: Callable[[slice], Answer], length: int, size: int = 1 << 16) -> list[Answer]:
    """Run `work` on consecutive slices of `length` items."""
    return each(work, [slice(start, min(start + size, length)) for start in range(0, max(length, 1), size)])


class _CompileNotice(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, compiling: Any) -> None:
        if not self.said and compiling.data["dispatcher"].py_func.__module__.startswith("onefold."):
            self.said = True
            log.info("Compiling the matching kernels. This happens once and takes about half a minute.")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
