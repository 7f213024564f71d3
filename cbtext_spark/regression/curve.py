"""The specification curve: every variant's estimate in order, above the choices that made it."""

from typing import Any

import pandas as pd

from cbtext_spark.regression.samples import MEETINGS, MONTHLY
from cbtext_spark.regression.specifications import SIGNIFICANCE_LEVEL
from cbtext_spark.spark.arrow import to_records

_CHOICES = {
    "k": "Topics",
    "kinds": "Documents",
    "sample": "A row for each",
    "negation": "Negation",
    "specification": "Macro terms",
}
_VALUE_TITLES = {
    "kinds": {"others": "not speeches"},
    "sample": {MONTHLY: "month", MEETINGS: "meeting"},
}
_HEADLINE = "in the table"
_WIDTH = 560
_LEVELS = (f"p < {SIGNIFICANCE_LEVEL}", "not significant")


def render_curves(variants: pd.DataFrame) -> dict[str, bytes]:
    """Return the figure for rows of `regression_robustness` as SVG and PDF, by suffix."""
    import vl_convert

    groups = variants.dropna(subset="estimate").groupby(["bank", "term"], sort=False)
    charts = [build_curve_spec(f"{bank}: {term}", rows) for (bank, term), rows in groups]
    if not charts:
        return {}
    config = {"view": {"stroke": None}, "legend": {"orient": "top"}}
    svg = vl_convert.vegalite_to_svg(
        {"vconcat": charts, "spacing": 40, "config": config}, allowed_base_urls=[]
    )
    return {".svg": svg.encode(), ".pdf": vl_convert.svg_to_pdf(svg)}


def build_curve_spec(title: str, variants: pd.DataFrame) -> dict[str, Any]:
    """Return the Vega-Lite spec for the fitted `variants` of one bank and term."""
    rows = variants.sort_values("estimate", ignore_index=True).replace(_VALUE_TITLES)
    rows = rows.assign(
        rank=rows.index + 1,
        low=rows["estimate"] - 1.96 * rows["std_error"],
        high=rows["estimate"] + 1.96 * rows["std_error"],
        level=[_LEVELS[p_value >= SIGNIFICANCE_LEVEL] for p_value in rows["p_value"].tolist()],
        k=rows["k"].astype("Int64"),
        negation=rows["negation"].map({True: "on", False: "off"}),
        specification=rows["specification"].str.endswith("_macro").map({True: "yes", False: "no"}),
        mark=rows["is_headline"].map({True: _HEADLINE}),
    )
    varying_choices = [name for name in _CHOICES if rows[name].nunique() > 1]
    marks = [
        {"rank": row["rank"], "level": row["level"], "choice": f"{_CHOICES[name]}: {row[name]}"}
        for name in varying_choices
        for row in to_records(rows.sort_values(name))
    ]
    x = {
        "field": "rank",
        "type": "quantitative",
        "axis": None,
        "scale": {"domain": [0, len(rows) + 1], "nice": False},
    }
    color = {
        "field": "level",
        "title": None,
        "scale": {"domain": _LEVELS, "range": ["#0072B2", "#999999"]},
    }
    y = {"type": "quantitative", "title": "Coefficient, with 95% interval"}
    estimates = {
        "title": title,
        "width": _WIDTH,
        "height": 200,
        "data": {"values": to_records(rows[["rank", "estimate", "low", "high", "level", "mark"]])},
        "layer": [
            {
                "mark": {"type": "rule", "opacity": 0.35},
                "encoding": {
                    "x": x,
                    "y": y | {"field": "low"},
                    "y2": {"field": "high"},
                    "color": color,
                },
            },
            {
                "mark": {"type": "circle", "size": 18, "opacity": 1},
                "encoding": {"x": x, "y": y | {"field": "estimate"}, "color": color},
            },
            {"mark": "rule", "encoding": {"y": {"datum": 0}}},
            {
                "transform": [{"filter": "datum.mark"}],
                "mark": {"type": "point", "size": 130, "color": "#D55E00", "opacity": 1},
                "encoding": {
                    "x": x,
                    "y": y | {"field": "estimate"},
                    "shape": {"field": "mark", "title": None},
                },
            },
        ],
    }
    choices = {
        "width": _WIDTH,
        "height": {"step": 13},
        "data": {"values": marks},
        "mark": {"type": "tick", "opacity": 1},
        "encoding": {"x": x, "y": {"field": "choice", "title": None, "sort": None}, "color": color},
    }
    return {"vconcat": [estimates, choices] if marks else [estimates], "spacing": 8}
