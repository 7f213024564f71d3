"""Each chart's CSV and subtitle, against rows recomputed from the warehouse for random choices."""

import io
import random
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest

from cbtext_spark.report.index_rows import LABEL_TITLES
from tests.report.corpus import ECB
from tests.report.pages import ARCADIA, BOREALIA
from tests.support import FED, read_table


def choose_state(seed):
    rng = random.Random(seed)
    return {
        "bank": (ARCADIA, FED, ECB)[seed],
        "compared": BOREALIA,
        "measure": rng.choice(["tone", "stance", "uncertainty"]),
        "theme": rng.choice(["", "inflation"]),
        "label": ("MON_POL", "", "")[seed],
        "kind": ("", "speech", "")[seed],
        "from": f"2019-{rng.randint(2, 11):02}",
        "to": f"2021-{rng.randint(2, 11):02}",
        "topic": rng.randrange(3),
        "relevance": rng.choice([0.2, 0.6, 1]),
    }


class ExpectedCharts:
    """Each `compute_` method returns the compared columns of the chart of that name."""

    def __init__(self, warehouse, state):
        self.read_table = cache(partial(read_table, warehouse))
        self.state = state
        self.bank = state["bank"]
        documents = self.read_table("documents").merge(
            self.read_table("index_documents")[["doc_id", "label"]]
        )
        themes = self.read_table("document_themes").query(f"theme == '{state['theme'] or 'all'}'")
        self.everything = documents.assign(
            value=documents["doc_id"].map(themes.set_index("doc_id")[state["measure"]]),
            month=documents["date"].astype(str).str[:7],
            year=pd.to_datetime(documents["date"]).dt.year,
        )
        self.of_all_banks = self.select_rows(self.everything, "label", "kind", "period")
        self.selected = self.select_rows(self.of_all_banks, "bank")

    def select_rows(self, rows, *controls):
        for name in controls:
            if name == "period":
                rows = rows[
                    rows["month"].astype(str).str[:7].between(self.state["from"], self.state["to"])
                ]
            elif self.state[name] != "":
                rows = rows[rows[name] == self.state[name]]
        return rows

    def read_rows(self, table, *controls):
        return self.select_rows(self.read_table(table), *controls)

    def average_rows(self, rows, keys, column="value"):
        means = rows.groupby(keys)[column].agg(value="mean", documents="count").reset_index()
        return means.dropna()

    def join_selected(self, table):
        return self.selected[["doc_id", "year"]].merge(self.read_table(table))

    def compute_trend(self, bank):
        state = self.state
        rows = self.select_rows(self.everything.query("bank == @bank"), "label", "kind").dropna(
            subset="value"
        )
        months = pd.period_range(rows["month"].min(), rows["month"].max(), freq="M").astype(str)
        sums = rows.groupby("month")["value"].agg(["sum", "count"]).reindex(months, fill_value=0)
        yearly = sums.rolling(12, 1).sum()
        trend = yearly["sum"] / yearly["count"].replace(0, np.nan)
        if (state["measure"], state["theme"], state["kind"]) == ("tone", "", ""):
            index = self.read_table("sentiment_index")
            index = index[
                (index["bank"] == bank) & (index["series"] == (state["label"] or "CBSIw"))
            ]
            trend = index.set_index(index["month"].astype(str).str[:7])["filtered"].reindex(months)
            trend = trend.where(sums["count"].rolling(4, 1).sum() > 0)
        columns = {
            "bank": bank,
            "month": months,
            "value": sums["sum"] / sums["count"],
            "trend": trend,
        }
        return self.select_rows(pd.DataFrame(columns), "period")

    def compute_index(self):
        return self.compute_trend(self.bank)

    def compute_compare(self):
        rows = pd.concat(map(self.compute_trend, (self.bank, BOREALIA)))
        return rows.assign(value=rows.pop("trend"))

    def compute_documents(self):
        rows = self.selected.dropna(subset="value")
        rows = rows[rows["month"] == rows["month"].max()].astype({"date": str})
        return rows[["date", "label"]].assign(contribution=rows["value"] / len(rows))

    def compute_labels(self):
        rows = self.compute_documents().replace({"label": LABEL_TITLES})
        return rows.groupby("label", as_index=False)["contribution"].sum()

    def compute_rate(self):
        rows = self.read_rows("policy_rates", "bank", "period")
        return rows[["rate"]].assign(month=rows["month"].astype(str).str[:7])

    def compute_overview(self):
        return self.average_rows(
            self.of_all_banks.rename(columns={"bank": "name"}), ["name", "year"]
        )

    def compute_coverage(self):
        return (
            self.of_all_banks.rename(columns={"bank": "name"})
            .value_counts(["name", "year"])
            .reset_index(name="value")
        )

    def compute_kinds(self):
        rows = self.select_rows(self.everything, "bank", "label", "period")
        return rows.value_counts(["year", "kind"]).reset_index(name="documents")

    def compute_attention(self, measure="attention"):
        themes = self.read_table("document_themes").query("theme != 'all' and sentences > 0")[
            "theme"
        ]
        rows = self.join_selected("document_themes")
        rows = rows[rows["theme"].isin(themes)]
        rows = rows.assign(name=rows["theme"].str.capitalize().str.replace("_", " "))
        counts = rows.groupby(["name", "year"], as_index=False)["sentences"].sum()
        return self.average_rows(rows, ["name", "year"], measure).merge(counts)

    def compute_stances(self):
        return self.compute_attention("stance")

    def compute_shares(self):
        labels = self.selected["label"].replace(LABEL_TITLES)
        return labels.groupby(self.selected["year"]).value_counts(True).reset_index(name="share")

    def compute_speakers(self):
        return self.average_rows(self.selected, ["speaker"]).query("documents >= 3")

    def compute_sections(self):
        rows = self.join_selected("sentences").query("section != 'question'")
        rows = rows[rows["doc_id"].isin(self.selected.dropna(subset="turns")["doc_id"])]
        means = rows.groupby(["doc_id", "year", "section"], as_index=False)["stance"].mean()
        return self.average_rows(means, ["section", "year"], "stance")

    def compute_words(self, is_phrase=False, limit=15):
        rows = self.select_rows(self.everything, "bank").query("2019 <= year <= 2021")
        terms = rows[["doc_id"]].merge(self.read_table("tokens"))["tokens"].explode().dropna()
        counts = terms[terms.str.contains("_") == is_phrase].value_counts()
        return counts.head(limit).to_frame()  # terms with equal counts may change places

    def compute_phrases(self):
        return self.compute_words(is_phrase=True)

    def compute_cloud(self):
        return self.compute_words(limit=50)

    def compute_topic_years(self):
        return self.average_rows(self.join_selected("document_topics"), ["topic", "year"], "share")

    def compute_topic_line(self):
        return self.select_rows(self.compute_topic_years(), "topic")

    def compute_readability(self):
        return self.average_rows(
            self.join_selected("document_measures"), ["year"], "flesch_kincaid"
        )

    def compute_classes(self):
        return self.average_rows(
            self.join_selected("document_classes"), ["model", "year"], "net_score"
        )

    def compute_map(self):
        rows = self.read_table("topics")
        sizes = rows["pseudo_count"]
        return rows[["topic", "name", "stability"]].assign(share=sizes / sizes.sum())

    def compute_terms(self):
        rows = self.read_table("topic_terms").merge(self.compute_map()[["topic", "share"]])
        overall = (rows["weight"] * rows["share"]).groupby(rows["term"]).transform("sum")
        relevance = np.log(rows["weight"]) - (1 - self.state["relevance"]) * np.log(overall)
        rows = self.select_rows(rows.assign(relevance=relevance), "topic")
        return rows.nlargest(15, "relevance")[["relevance"]]

    def compute_typical(self):
        return self.read_rows("document_topics", "topic").nlargest(5, "share")[["share"]]

    def compute_coherence(self):
        return self.read_table("grid_noise")[["k"]].assign(
            c_v=self.read_table("grid_noise")["c_v_mean"]
        )

    def compute_perplexity(self):
        grid = self.read_table("grid")
        return grid.merge(grid.query("selected")[["alpha", "beta"]])[["k", "perplexity"]]

    def compute_priors(self):
        return self.read_table("grid").groupby(["alpha", "beta"], as_index=False)["c_v"].mean()

    def compute_zipf(self):
        return self.read_table("zipf")[["pruning", "rank", "count", "fitted"]]

    def compute_regression(self):
        rows = self.read_rows("regression", "bank").query(
            "specification == 'mon_pol' and term == 'MON_POL'"
        )
        return rows[["estimate"]]

    def compute_effects(self):
        rows = self.read_rows("marginal_effects", "bank").query("term in ['MON_POL', 'CBSIw']")
        return rows[["term", "outcome", "estimate", "std_error"]]

    def compute_curve(self):
        return self.read_rows("regression_robustness", "bank")[["term", "estimate", "p_value"]]

    def compute_revisions(self):
        rows = self.read_rows("index_revisions", "bank", "period")
        return rows.groupby(["vintage", "month"], as_index=False).agg(after=("value_after", "max"))[
            ["after"]
        ]

    def compute_classifiers(self):
        return self.read_table("classifier_scores")[["scorer", "accuracy", "f1"]]


def list_subtitle_parts(chart, state):
    """Return the parts of the subtitle that say how the rows of `chart` were selected."""
    series = "index documents labels compare overview speakers"
    by_document = f"{series} attention stances shares sections topic_years topic_line readability classes coverage"
    words = "cloud words phrases"
    parts = {
        state["bank"]: set(
            f"{by_document} {words} rate kinds regression effects curve revisions".split()
        )
        - {"compare", "overview", "coverage"},
        state["measure"].title(): series.split(),
        state["theme"] and "sentences on inflation": series.split(),
        state["label"] and "documents on monetary policy": f"{by_document} kinds".split(),
        state["kind"] and "speech only": by_document.split(),
        f"{state['from']} to {state['to']}": f"{by_document} rate kinds revisions".split(),
        "whole years 2019 to 2021": words.split(),
        f"topic {state['topic']}": ["terms", "typical", "topic_line"],
        f"relevance {state['relevance']}": ["terms"],
    }
    return {part for part, charts in parts.items() if part and chart in charts}


def sort_rows(rows):
    columns = sorted(rows, key=lambda name: rows[name].dtype.kind == "f")
    return rows.sort_values(columns, ignore_index=True)


@pytest.mark.parametrize("seed", range(3))
def test_every_chart_equals_the_warehouse(open_report, varied_directory, seed):
    state = choose_state(seed)
    page = open_report(varied_directory, **state)
    charts = ExpectedCharts(varied_directory / "warehouse", state)
    names = page.eval_on_selector_all(
        "figure:not([hidden] *)", "figures => figures.map((figure) => figure.id)"
    )
    assert len(names) > 25
    for name in names:
        subtitle = page.locator(f"#{name} .subtitle").text_content()
        assert set(filter(None, subtitle.split(" · "))) == list_subtitle_parts(name, state), name
        expected = getattr(charts, f"compute_{name}")()
        if expected.empty:
            assert not page.locator(f"#{name} :is(svg, table)").count(), name
            continue
        # Not by its button, since Chromium drops downloads that come in quick succession.
        content = page.evaluate("name => import('figures').then((m) => m.formatCsv(name))", name)
        actual = pd.read_csv(io.StringIO(content))
        if name == "regression":
            cells = actual.query("term == 'MON_POL'")["(2) MON_POL"]
            actual = cells.str.rstrip("*").astype(float).to_frame("estimate")
        pd.testing.assert_frame_equal(
            sort_rows(actual[list(expected)].astype(expected.dtypes)),
            sort_rows(expected),
            atol=1e-3,
            obj=name,
        )
