"""Small designs for the regression tests."""

import pandas as pd

from cbtext_spark.regression.samples import (
    Design,
)

DATES = pd.to_datetime(["2020-01-31", "2020-03-18", "2020-05-06", "2020-06-17", "2020-08-05"])

CHANGES = {"2019-01-10": 2.0, "2020-02-01": 2.25, "2020-05-12": 1.5, "2020-08-06": 1.75}


def build_rows(values, series):
    rows = pd.DataFrame({"date": pd.to_datetime(list(values)), "value": list(values.values())})
    return rows.assign(bank="A", series=series, gap_from=None, gap_to=None)


def build_design(rates, meetings=DATES, controls=None, **options):
    controls = build_rows(controls or {}, "oil")
    return Design(
        build_rows(rates, "rate"),
        controls,
        pd.DataFrame({"bank": "A", "date": meetings}),
        **options,
    )
