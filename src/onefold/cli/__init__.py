"""The command line. Results go to standard output, and progress and notices to standard error."""

import logging
import sys

from onefold.cli.commands import app
from onefold.errors import OnefoldError
from onefold.notices import log


def main() -> None:
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        app(prog_name="onefold")
    except OnefoldError as error:
        sys.exit(f"onefold: {error}")
