"""Why two records are one entity or are not, and how an entity formed."""

from onefold.explanation.display import Explanation
from onefold.explanation.explainer import Explainer

__all__ = ["Explainer", "Explanation"]
