"""Lay a config's rules, weights and threshold over a model."""

from typing import TypeVar

from onefold import plugins
from onefold.config import Config, FieldConfig, check_choice
from onefold.errors import OnefoldError
from onefold.fields import KINDS
from onefold.fields.comparisons import COMPARISONS
from onefold.model import Field, Model, Rule
from onefold.model.methods import Measure, Method, Shared, Tfidf

Settings = TypeVar("Settings", Shared, Tfidf)
TEXT_KEYS = ("exact", "sound", "initial", "start", "words", "word_pairs", "gram_pairs")


def stated_rules(model: Model, config: Config) -> tuple[Rule, ...] | None:
    if config.buckets is None:
        return None
    kinds = {field.name: field.kind for field in model.attributes or model.fields}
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


def _laid_over(settings: Settings, stated: Settings | None) -> Settings:
    return settings.but(**{name: getattr(stated, name) for name in stated.model_fields_set}) if stated else settings


def check_method(method: Method, config: Config) -> None:
    """Refuse settings that the method would ignore."""
    if config.method not in (None, method):
        raise OnefoldError(f"--model was made with --method {method}. Leave out --method, or --model.")
    # A file may hold the tables of several methods, for --method to choose between.
    owners = {
        "--min-shared": ("shared", config.min_shared),
        "[shared]": ("shared", config.method is None and config.shared),
        "[tfidf]": ("tfidf", config.method is None and config.tfidf),
        **{f"fields.{name}.weights": ("probabilistic", field.weights) for name, field in config.fields.items()},
    }
    for key, (owner, stated) in owners.items():
        if stated and owner != method:
            raise OnefoldError(f"{key} is for --method {owner}, but the method is {method}.")


def default_threshold(method: Method, measure: Measure = "count") -> float:
    """A count has min_shared for its bar."""
    return 0.55 if method == "tfidf" else 0.0 if (method, measure) == ("shared", "count") else 0.5


def with_method_settings(model: Model, config: Config) -> Model:
    if model.method == "tfidf":
        return model.but(tfidf=_laid_over(model.tfidf, config.tfidf))
    if model.method != "shared":
        return model
    shared = _laid_over(model.shared, config.shared)
    if shared.measure != model.shared.measure:
        model = model.but(threshold=default_threshold("shared", shared.measure))
    return model.but(shared=shared, min_shared=config.min_shared or model.min_shared)


def _with_field_names(model: Model, config: Config) -> Config:
    """A rule may name a column in place of the field that it fills."""
    names = {field.name: field.name for field in model.fields}
    readings = [reading for layout in model.layouts for reading in layout.readings if reading.kind != "record"]
    names = {
        column: reading.field for reading in readings if reading.field in names for column in reading.columns
    } | names
    must = [[names.get(name, name) for name in rule] for rule in config.must_match]
    return config.model_copy(
        update={"must_match": must, "never_match": [names.get(name, name) for name in config.never_match]}
    )


def override(model: Model, config: Config) -> Model:
    model, config = with_method_settings(model, config), _with_field_names(model, config)
    for table in ("weights", "fuzzy", "max_holders"):
        for name in getattr(model.shared, table):
            check_choice(f"shared.{table}", name, [attribute.name for attribute in model.attributes])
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
        "may_merge": config.may_merge,
        "cluster": config.cluster,
        "threshold": config.threshold,
        "look_alikes": None if config.look_alikes else (),
        "must_match": tuple(map(tuple, config.must_match)) or None,
        "never_match": tuple(config.never_match) or None,
    }
    return model.but(**{name: value for name, value in stated.items() if value is not None})


def check_functions(model: Model, config: Config) -> None:
    """Refuse a function that was not given, or that this model would never call."""
    named = {f"fields.{field.name}.function": field.function for field in model.fields}
    for name, field in config.fields.items():
        if field.function and named.get(f"fields.{name}.function") != field.function:
            raise OnefoldError(f"fields.{name}.function applies only when the probabilistic method learns a new model.")
    for key, function in {**named, "may_merge": model.may_merge}.items():
        if function:
            plugins.find(function, config.functions, key)
