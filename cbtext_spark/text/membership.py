"""Membership tests on many strings."""

from collections.abc import Collection
from typing import Any

import pandas as pd


def mark_members(values: pd.Series, members: Collection[Any]) -> pd.Series:
    """Return `values.isin(members)`. On Arrow strings, pandas would convert each member in Python."""
    return values.astype(object).isin(members)
