"""Read files, tables and databases as sources. `read` is the only way in."""

from onefold.sources.inputs import Input, Inputs, read

__all__ = ["Input", "Inputs", "read"]
