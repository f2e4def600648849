"""Lay a config's rules, weights and threshold over a model."""

from onefold.config import Config, FieldConfig, check_choice
from onefold.fields import KINDS
from onefold.fields.comparisons import COMPARISONS
from onefold.model import Field, Model, Rule

TEXT_KEYS = ("exact", "sound", "initial", "start", "words", "word_pairs", "gram_pairs")


def stated_rules(model: Model, config: Config) -> tuple[Rule, ...] | None:
    if config.buckets is None:
        return None
    kinds = {field.name: field.kind for field in model.fields}
    for part in (part for bucket in config.buckets for part in bucket.on):
        name, _, key = part.partition(":")
        check_choice("buckets.on", name, kinds)
        check_choice(f"buckets.on ({name})", key or "exact", dict.fromkeys([*TEXT_KEYS, *KINDS[kinds[name]].keys]))
    return tuple(Rule(parts=tuple(bucket.on), cap=bucket.cap) for bucket in config.buckets)


def _reweighed(field: Field, stated: FieldConfig) -> Field:
    weights = {comparison: dict(levels) for comparison, levels in field.weights.items()}
    key = f"fields.{field.name}.weights"
    for name, value in stated.weights.items():
        comparison, levels = (name, value) if isinstance(value, dict) else (next(iter(weights)), {name: value})
        check_choice(key, comparison, weights)
        for level, bits in levels.items():
            check_choice(key, level, [known.name for known in COMPARISONS[comparison].levels.values()])
            weights[comparison][level] = bits
    return field.but(weights=weights, typical=field.typical if stated.by_frequency else None)


def override(model: Model, config: Config) -> Model:
    names = [field.name for field in model.fields]
    for name, field in config.fields.items():
        if field.weights or not field.by_frequency:
            check_choice("fields", name, names)
    for key, listed in {
        "never_match": config.never_match,
        "must_match": [n for rule in config.must_match for n in rule],
    }.items():
        for name in listed:
            check_choice(key, name, names)
    stated = {
        "fields": tuple(_reweighed(field, config.fields.get(field.name, FieldConfig())) for field in model.fields),
        "rules": stated_rules(model, config),
        "prior": config.prior,
        "golden": config.golden,
        "threshold": config.threshold,
        "look_alikes": None if config.look_alikes else (),
        "must_match": tuple(map(tuple, config.must_match)) or None,
        "never_match": tuple(config.never_match) or None,
    }
    return model.but(**{name: value for name, value in stated.items() if value is not None})
