"""The documents of the state machine."""

from typing import NamedTuple


class Document(NamedTuple):
    number: int
    version: int = 0

    def to_row(self):
        return self._asdict() | {
            "doc_id": str(self.number),
            "month": 1 + self.number % 5,
            "positive": 2 + (self.number + self.version) % 4,
            "negative": 1 + self.number % 3,
        }
