"""A model on disk: a zip of readable JSON, with a format version. It holds no code."""

import json
import zipfile
import zlib
from importlib import resources
from pathlib import Path

from pydantic import ValidationError

from onefold.errors import OnefoldError
from onefold.fields import KINDS
from onefold.fields.comparisons import COMPARISONS
from onefold.fields.keys import KEYS
from onefold.model.data import Model

FORMAT = 1
LARGEST = 1 << 29  # bytes of JSON, far above a model of 100M records
TABLES = {"frequencies", "vocabularies"}  # long, so kept out of the file that people read
WITH_TABLES = {"fields": "{}", "attributes": "attribute {}"}  # and what a member's tables are called
READY_MADE = ("people",)


def save(model: Model, path: Path) -> None:
    settings = model.model_dump(mode="json", exclude={key: {"__all__": TABLES} for key in WITH_TABLES})
    tables = {
        label.format(field.name): field.model_dump(mode="json", include=TABLES)
        for key, label in WITH_TABLES.items()
        for field in getattr(model, key)
    }
    with zipfile.ZipFile(path, "w") as bundle:
        for name, text in (
            ("model", json.dumps({"format": FORMAT, **settings}, indent=1)),
            ("tables", json.dumps(tables)),
        ):
            # The entry's default date keeps the bytes the same for the same model.
            bundle.writestr(zipfile.ZipInfo(f"{name}.json"), text, zipfile.ZIP_DEFLATED, 1)


def _unknown_names(model: Model) -> set[str]:
    readings = [reading for layout in model.layouts for reading in layout.readings]
    fields = {field.name for field in model.fields}
    parts = [part.partition(":") for rule in model.rules for part in rule.parts]
    attributes = {attribute.name for attribute in model.attributes}
    named = [model.never_match, *model.must_match, *(each.parts + each.needs for each in model.attributes)]
    return (
        {each.kind for each in (*model.fields, *model.attributes)}.union(r.kind for r in readings) - KINDS.keys()
        | {comparison for field in model.fields for comparison in field.weights} - COMPARISONS.keys()
        | {key for _, _, key in parts if key} - KEYS.keys()
        | {name for name, _, _ in parts} - (attributes or fields)
        | {name for names in named for name in names} - fields
    ).union(*map(_unknown_names, model.entities.values()))


def load(path: str | Path) -> Model:
    """From a bundle, or by the name of a model that ships with onefold."""
    if path in READY_MADE and not Path(path).is_file():
        return Model.model_validate_json(resources.files("onefold").joinpath(f"data/{path}.json").read_bytes())
    try:
        with zipfile.ZipFile(path) as bundle:
            if sum(entry.file_size for entry in bundle.infolist()) > LARGEST:
                raise OnefoldError(f"{path} unpacks to more than {LARGEST >> 20} MB, the limit for a model.")
            settings = json.loads(bundle.read("model.json"))
            if settings.pop("format") > FORMAT:
                raise OnefoldError(f"{path} was made by a newer onefold. Upgrade onefold to use it.")
            tables = json.loads(bundle.read("tables.json"))
        for key in WITH_TABLES.keys() & settings.keys():
            settings[key] = [field | tables[WITH_TABLES[key].format(field["name"])] for field in settings[key]]
        model = Model.model_validate(settings)
    except OSError as error:
        raise OnefoldError(f"Cannot read the model {path}: {error.strerror}.") from error
    except ValidationError as error:
        fault = error.errors()[0]
        raise OnefoldError(f"{path} is damaged: {'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from error
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, AttributeError) as error:
        raise OnefoldError(f"{path} is not a model bundle. Give the model.zip that `onefold resolve` wrote.") from error
    if unknown := _unknown_names(model):
        raise OnefoldError(f"{path} names {', '.join(sorted(unknown))}, which this onefold does not know.")
    return model
