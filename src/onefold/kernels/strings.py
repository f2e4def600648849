"""Small measures on ASCII bytes."""

from onefold.kernels.jit import Array, helper, inline

SPACE = ord(" ")
DASH = ord("-")
BAR = ord("|")  # between the several values of one field


@inline
def is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@inline
def common_start(a: Array, b: Array) -> int:
    at, most = 0, min(len(a), len(b))
    while at < most and a[at] == b[at]:
        at += 1
    return at


@inline
def common_end(a: Array, b: Array) -> int:
    at, most = 0, min(len(a), len(b))
    while at < most and a[len(a) - 1 - at] == b[len(b) - 1 - at]:
        at += 1
    return at


@inline
def equal(a: Array, b: Array) -> bool:
    return len(a) == len(b) and common_start(a, b) == len(a)


@inline
def part_end(text: Array, start: int, separator: int) -> int:
    rest = text[start:]
    for at in range(len(rest)):
        if rest[at] == separator:
            return start + at
    return len(text)


@inline
def _starts_transposed(a: Array, b: Array) -> bool:
    return len(a) > 1 and len(b) > 1 and a[0] == b[1] and a[1] == b[0]


@inline
def _within_one_edit(a: Array, b: Array) -> bool:
    if abs(len(a) - len(b)) > 1:
        return False
    start = common_start(a, b)
    a, b = a[start:], b[start:]
    left = max(len(a), len(b)) - common_end(a, b)
    return left <= 1 or (left == 2 and len(a) == len(b) and _starts_transposed(a, b))


@helper
def edits(a: Array, b: Array) -> int:
    """Insertions, deletions, replacements and swaps of neighbours between two strings; 3 means three or more."""
    if abs(len(a) - len(b)) > 2:
        return 3
    start = common_start(a, b)
    a, b = a[start:], b[start:]
    end = common_end(a, b)
    a, b = a[: len(a) - end], b[: len(b) - end]
    longest, swap = max(len(a), len(b)), _starts_transposed(a, b)
    if longest <= 2:
        return 1 if swap else longest
    # One edit mends the first difference; what remains must be within one more.
    if _within_one_edit(a[1:], b[1:]) or _within_one_edit(a[1:], b) or _within_one_edit(a, b[1:]):
        return 2
    return 2 if swap and _within_one_edit(a[2:], b[2:]) else 3


@helper
def occurs(word: Array, text: Array) -> bool:
    """Whether `word` is in `text` from the start of a word, reading across spaces: 'zx410' in 'a zx 410'."""
    for start in range(len(text) - len(word) + 1):
        if text[start] == word[0] and (start == 0 or text[start - 1] == SPACE):
            found, at = 0, start
            while found < len(word) and at < len(text) and (text[at] == word[found] or text[at] == SPACE):
                found += text[at] != SPACE
                at += 1
            if found == len(word):
                return True
    return False


@helper
def shared_words(a: Array, b: Array, shortest: int) -> tuple[int, int]:
    """How many words of `a`, of at least a length, are also words of `b`; and how many there are."""
    shared = total = start = 0
    while start < len(a):
        end = part_end(a, start, SPACE)
        if end - start >= shortest:
            total += 1
            other = 0
            while other < len(b):
                other_end = part_end(b, other, SPACE)
                if equal(a[start:end], b[other:other_end]):
                    shared += 1
                    break
                other = other_end + 1
        start = end + 1
    return shared, total
