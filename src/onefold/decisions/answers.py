"""Answers as a table states them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from onefold.decisions.excel import may_have_been
from onefold.errors import OnefoldError
from onefold.reread import Sheet

COLUMNS = ("left_source", "left_id", "right_source", "right_id", "decision")
_SAME = ("same", "s", "yes", "y", "true", "1", "match", "duplicate", "merge")
_DIFFERENT = ("different", "diff", "d", "no", "n", "false", "0", "not same", "no match", "non match", "distinct")
_MEANINGS = dict.fromkeys(_SAME, True) | dict.fromkeys(_DIFFERENT, False)
_REVIEW_COLUMNS = ("left_", "right_", "score", "linked", "reason")


class Mention(NamedTuple):
    """A record as a row names it."""

    source: str
    id: str

    def __str__(self) -> str:
        return f"{self.source}:{self.id}"

    def may_be(self, record: "Mention") -> bool:
        return all(map(may_have_been, self, record))


@dataclass(frozen=True)
class Answer:
    left: Mention
    right: Mention
    same: bool
    token: str  # from the `pair` column, or empty
    origin: str = field(compare=False)  # the table and row
    notes: Mapping[str, str] = field(compare=False)  # the steward's own columns

    @property
    def decision(self) -> str:
        return "same" if self.same else "different"

    def __str__(self) -> str:
        return f"{self.origin}: {self.left} and {self.right} are {'the same' if self.same else 'different'}"


def is_answer_sheet(sheet: Sheet) -> bool:
    return all(map(sheet.header, COLUMNS))


def read_answers(sheet: Sheet) -> list[Answer]:
    """The rows that have a decision."""
    names = [*COLUMNS, "pair"] if sheet.header("pair") else COLUMNS
    cells = sheet.select(names, f"A table of answers has the columns {', '.join(COLUMNS)}, as review.csv does.")
    ours = {sheet.header(name) for name in names}
    own = [name for name in sheet.frame.columns if name not in ours and not name.lower().startswith(_REVIEW_COLUMNS)]
    notes = sheet.exact(sheet.frame.select(own))
    answers = []
    for row in (cells["decision"].str.strip_chars() != "").arg_true():
        origin, stated = f"{sheet.label}, row {row + 2}", cells.row(row, named=True)
        for name in COLUMNS:
            if not (stated[name] or "").strip():
                raise OnefoldError(f"{origin}, has a decision but no {name}. Fill it in, or clear the decision.")
        left, right = (Mention(stated[f"{end}_source"], stated[f"{end}_id"]) for end in ("left", "right"))
        same = _MEANINGS.get(" ".join(stated["decision"].lower().replace("-", " ").replace("_", " ").split()))
        if same is None:
            raise OnefoldError(
                f"{origin}, answers {stated['decision'][:60]!r} for {left} and {right}. "
                "Write same or different, or leave the cell empty."
            )
        token = (stated.get("pair") or "").strip().lower()
        answers.append(Answer(left, right, same, token, origin, {n: notes[row, n] for n in own if notes[row, n]}))
    return answers


def unread(sheet: Sheet, heard: Iterable[Answer]) -> list[Answer]:
    """The answers in a table that are not among those `heard`, even in another spelling."""
    known, by_token = set(heard), defaultdict(list)
    for answer in known:
        by_token[answer.token, answer.same].append(answer)

    def is_heard(answer: Answer) -> bool:
        copies = by_token[answer.token, answer.same] if answer.token else []
        return answer in known or any(
            (one.left.may_be(other.left) and one.right.may_be(other.right))
            for copy in copies
            for one, other in ((answer, copy), (copy, answer))
        )

    return [answer for answer in read_answers(sheet) if not is_heard(answer)]


def as_table(answers: Iterable[Answer]) -> pl.DataFrame:
    """The table that `read_answers` reads back."""
    names = (*COLUMNS, "pair")
    rows = [
        dict(zip(names, (*answer.left, *answer.right, answer.decision, answer.token or None), strict=True))
        | dict(answer.notes)
        for answer in answers
    ]
    return pl.DataFrame(rows, schema=dict.fromkeys([*names, *(name for row in rows for name in row)], pl.String))
