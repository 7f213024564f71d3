"""Selection of documents by bank, kind and date."""

import datetime as dt
from typing import TYPE_CHECKING

from cbtext_spark.config.settings import Section

if TYPE_CHECKING:
    import pandas as pd


class DocumentFilter(Section):
    """Conditions on canonical bank names, normalized kinds and dates; unset ones always hold."""

    banks: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    since: dt.date | None = None
    until: dt.date | None = None

    def find_failed_condition(self, bank: str, kind: str, date: dt.date) -> str | None:
        """Return the name of the first condition that a document fails, or None."""
        if self.banks and bank.casefold() not in map(str.casefold, self.banks):
            return "banks"
        if self.kinds and kind not in self.kinds:
            return "kinds"
        if self.since and date < self.since:
            return "since"
        return "until" if self.until and date > self.until else None

    def select_rows(self, documents: pd.DataFrame) -> pd.DataFrame:
        """Return the rows of `documents`, which has `bank`, `kind` and `date`, that pass."""
        if self == ALL_DOCUMENTS or documents.empty:
            return documents
        values = zip(*(documents[name].tolist() for name in ("bank", "kind", "date")), strict=True)
        return documents[[self.find_failed_condition(*row) is None for row in values]]


ALL_DOCUMENTS = DocumentFilter()
