"""Stewards' answers: read from tables, tied to records, checked against each other, and kept from run to run."""

from onefold.decisions.answers import Answer, is_answer_sheet, read_answers, unread
from onefold.decisions.ledger import Ledger

__all__ = ["Answer", "Ledger", "is_answer_sheet", "read_answers", "unread"]
