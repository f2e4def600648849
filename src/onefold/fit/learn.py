"""The steps of fitting, from counts to weights. The engine runs the matching steps between them."""

from onefold.config import Config
from onefold.fit import counts, people, things
from onefold.fit.overrides import stated_rules
from onefold.fit.rules import choose_rules
from onefold.kernels.jit import Array, each
from onefold.match.compare import Comparer, Tagger
from onefold.match.link import Answers
from onefold.match.nodes import Nodes
from onefold.model import Field, Model


def with_counts(model: Model, nodes: Nodes) -> Model:
    def counted(field: Field) -> Field:
        field = counts.with_frequencies(field, nodes.columns) if model.people else field
        return counts.with_vocabularies(field, nodes.columns[field.name])

    return model.but(fields=tuple(each(counted, model.fields)))


def with_rules(model: Model, nodes: Nodes, tags: Tagger, config: Config) -> Model:
    stated = stated_rules(model, config)
    return model.but(rules=choose_rules(nodes, tags, model.fields) if stated is None else stated)


def with_weights(model: Model, nodes: Nodes, comparer: Comparer, candidates: Array, answers: Answers) -> Model:
    fit = people.fit_weights if model.people else things.fit_weights
    return fit(model, nodes, comparer, candidates, answers)
