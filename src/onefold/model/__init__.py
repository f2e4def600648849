"""Everything learned or set about how to match, as plain frozen data."""

from onefold.model.data import Field, Layout, LookAlike, Model, Reading, Rule, Vocabulary

__all__ = ["Field", "Layout", "LookAlike", "Model", "Reading", "Rule", "Vocabulary"]
