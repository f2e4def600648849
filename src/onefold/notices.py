"""Progress and notices. The command line prints them; a program sees them through `logging`."""

import logging

log = logging.getLogger("onefold")
