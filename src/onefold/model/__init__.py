"""Everything learned or set about how to match, as plain frozen data."""

from onefold.model.data import Attribute, Field, Layout, LookAlike, Model, Reading, Rule, Vocabulary

__all__ = ["Attribute", "Field", "Layout", "LookAlike", "Model", "Reading", "Rule", "Vocabulary"]
