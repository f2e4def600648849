"""A model as a commented config file, for users to edit."""

from typing import get_args

import tomli_w

from onefold.fields import KINDS
from onefold.model import Field, Layout, Model
from onefold.model.methods import Cluster, Method

HEADER = """\
# What onefold detected. Change what is wrong and delete the rest: whatever this file leaves out is detected again.
# Use it with `onefold resolve SOURCE... --config onefold.toml`. Lines that start with `# ` and a key show what
# was learned; remove the `# ` to fix that setting."""


def _pair(key: str, value: object) -> str:
    """One line of TOML."""
    if isinstance(value, list | tuple):
        return f"{_key(key)} = [{', '.join(_pair('v', item).removeprefix('v = ') for item in value)}]"
    return tomli_w.dumps({key: value}).strip()


def _key(name: str) -> str:
    return tomli_w.dumps({name: 0}).removesuffix(" = 0\n")


def _source(layout: Layout) -> list[str]:
    table = f"sources.{_key(layout.source)}"
    lines = [
        "",
        f"[{table}]",
        _pair("id", layout.id) if layout.id else '# id = "column"  # without one, ids come from content',
    ]
    lines.append(_pair("duplicate_free", True) if layout.duplicate_free else "# duplicate_free = true")
    lines += [
        "ignore = [",
        *(
            f"    {_pair('v', name).removeprefix('v = ')},  # {why!a}".replace("# '", "# ").removesuffix("'")
            for name, why in layout.left_out.items()
        ),
        "]",
    ]
    lines += ["", f"[{table}.columns]  # field = column, or several columns that make one value"]
    fields = [reading.field for reading in layout.readings]
    # The rest, such as two columns that are each a whole birth date, are found again on each run.
    plain = [
        r
        for r in layout.readings
        if fields.count(r.field) == 1 and r.kind != "record" and not (r.kind == "age" and r.style)
    ]
    lines += [_pair(r.field, r.columns if len(r.columns) > 1 else r.columns[0]) for r in plain]
    if styled := [reading for reading in plain if reading.style]:
        lines += ["", f"[{table}.styles]"]
        lines += [f"{_pair(r.field, r.style)}  # {' or '.join(KINDS[r.kind].styles)}" for r in styled]
    return lines


def _field(field: Field) -> list[str]:
    lines = ["", f"[fields.{_key(field.name)}]", _pair("kind", field.kind)]
    learned = [
        _pair("compare", list(field.weights)),
        _pair("group", field.group),
        _pair("placeholders", field.placeholders),
    ]
    for comparison, weights in field.weights.items():
        levels = ", ".join(_pair(level, bits) for level, bits in weights.items())
        learned.append(f"weights.{comparison} = {{ {levels} }}")
    return lines + [f"# {line}" for line in learned]


def config_text(model: Model) -> str:
    lines = [
        HEADER,
        "",
        f"# {_pair('method', model.method)}  # {' or '.join(get_args(Method))}",
        f"# {_pair('cluster', model.cluster)}  # {' or '.join(get_args(Cluster))}",
        f"# {_pair('threshold', model.threshold)}  # link above this probability",
        f"# {_pair('prior', model.prior)}  # bits for any two records, before their fields add their weights",
        '# must_match = [["field"], ["field", "field"]]  # agreeing on all the fields of one list is a match',
        '# never_match = ["field"]  # entities that differ in one of these stay apart',
    ]
    lines += [line for layout in model.layouts for line in _source(layout)]
    lines += ["", f"# Kinds: {', '.join(sorted(KINDS))}.", "# Weights are in bits: each doubles the odds of a match."]
    lines += [line for field in model.fields for line in _field(field)]
    lines += ["", "# Records are compared when they agree on every part of one of these rules."]
    for rule in model.rules:
        lines += ["# [[buckets]]", f"# {_pair('on', rule.parts)}", f"# {_pair('cap', rule.cap)}"]
    return "\n".join(lines) + "\n"
