"""Progress and notices. The command line prints them; a program sees them through `logging`."""

import logging

log = logging.getLogger("onefold")
LONG_RUN = 50_000  # records


def progress(step: str, records: int) -> None:
    """Say which step has begun, on runs long enough for anyone to wonder."""
    log.log(logging.INFO if records >= LONG_RUN else logging.DEBUG, f"{step} ...")
