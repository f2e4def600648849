"""One quick pass over delimited text, to learn whether Polars can be trusted with it."""

from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO

import numpy as np

_BLOCK = 1 << 18  # Stays in the processor's cache.
_QUOTE, _CR, _LF = b'"\r\n'


@dataclass
class Survey:
    separators: int = 0
    empty_lines: int = 0
    quoted_breaks: bool = False


def survey(file: BinaryIO, separator: str, skip: int) -> Survey | None:
    """Count what lies outside quotes, after `skip` lines. None if there is a stray quote, carriage return or NUL."""
    if any(b"\0" in line or b"\r" in line[:-2] for line in islice(file, skip)):
        return None
    may_touch_quote = np.zeros(256, dtype=bool)
    may_touch_quote[[ord(separator), _QUOTE, _CR, _LF]] = True
    found, inside = Survey(), 0
    while block := file.read(_BLOCK) + file.readline():
        if b"\0" in block:
            return None
        # A block is whole lines, so looking back from its first byte wraps round to a line end, as it should.
        data = np.frombuffer(block if block.endswith(b"\n") else block + b"\n", dtype=np.uint8)
        separators, ends = data == ord(separator), np.flatnonzero(data == _LF)
        if b"\r" in block and np.count_nonzero(data == _CR) != np.count_nonzero(data[ends - 1] == _CR):
            return None
        if inside or b'"' in block:
            quotes = np.flatnonzero(data == _QUOTE)
            before, after = data[quotes[inside::2] - 1], data[quotes[1 - inside :: 2] + 1]
            if not (may_touch_quote[before].all() and may_touch_quote[after].all()):
                return None
            stretches = np.diff(quotes, prepend=0, append=len(data))
            outside = np.repeat(np.arange(len(stretches)) & 1 == inside, stretches)
            found.quoted_breaks |= not outside[ends].all()
            separators, ends = separators & outside, ends[outside[ends]]
            inside = (inside + len(quotes)) % 2
        found.separators += int(np.count_nonzero(separators))
        last = ends - 1 - (data[ends - 1] == _CR)
        found.empty_lines += int(np.count_nonzero(data[last] == _LF))
    return None if inside else found
