"""The one error that users are meant to see."""

from collections.abc import Iterable


class OnefoldError(Exception):
    """A mistake in the input or the options. The message names the cause and what to do."""


def choices(names: Iterable[str]) -> str:
    """The valid choices, for the end of a message."""
    return "Choose from: " + ", ".join(names) + "."
