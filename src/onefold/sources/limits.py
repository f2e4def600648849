"""How large an input may be. Each limit is far above real data, and stops a broken file from filling the memory."""

from onefold.errors import OnefoldError

COLUMNS = 5_000
CELL_BYTES = 16_000_000
NESTING = 32
# A compressed file is refused only when it passes both.
UNPACKED_BYTES = 500_000_000
EXPANSION = 200


def check_columns(count: int, label: str) -> None:
    if count > COLUMNS:
        raise OnefoldError(f"{label} has more than {COLUMNS:,} columns. Keep only those that describe a record.")


def too_deep(label: str) -> OnefoldError:
    return OnefoldError(f"{label} is nested more than {NESTING} levels deep. Flatten it first.")


def check_expansion(packed: int, unpacked: int, label: str) -> None:
    if unpacked > max(UNPACKED_BYTES, EXPANSION * packed):
        raise OnefoldError(
            f"{label} unpacks to over {UNPACKED_BYTES // 10**6} MB and {EXPANSION} times its size. "
            "If that is right, save it as a plain CSV file."
        )
