import json
import shutil

import numpy as np
import pytest

from cbtext_spark import Project
from cbtext_spark.topics import fanout
from tests.support import assert_frames_equal, read_table


def compute_c_v_by_brute_force(topics, texts):
    terms = sorted({term for topic in topics for term in topic})
    indices = {term: n for n, term in enumerate(terms)}
    joint = 0
    windows = 0
    for text in texts:
        present = np.zeros((max(len(text) - 109, 1), len(terms)), np.float32)
        for position, term in enumerate(text):
            if term in indices:
                present[max(position - 109, 0) : position + 1, indices[term]] = 1
        joint = joint + (present.T @ present).astype(float)
        windows = windows + len(present)
    cosines = []
    for topic in topics:
        p = joint[np.ix_(*[[indices[term] for term in topic]] * 2)] / windows
        vectors = np.log((p + 1e-12) / np.outer(p.diagonal(), p.diagonal())) / -np.log(p + 1e-12)
        total = vectors.sum(axis=0)
        cosines += [v @ total / np.linalg.norm(v) / np.linalg.norm(total) for v in vectors]
    return np.mean(cosines)


def test_grids_reuse_fits_and_picks_need_no_search(warehouse, demo_warehouse, cli):
    def run_grid(*assignments):
        options = [part for assignment in assignments for part in ("--set", assignment)]
        return json.loads(cli("topics", "-w", warehouse, "--json", *options))["grid"]

    noise = read_table(demo_warehouse, "grid_noise").set_index("k")
    assert noise["seeds"].tolist() == [3] * 3
    assert noise["topic_match"][4] > 0.7
    picked = run_grid("topics.pick.k=6")
    assert (picked["fitted"], picked["chosen"]["all"]["k"]) == (0, 6)
    refitted = read_table(warehouse, "topics")["top_terms"].map(list).tolist()
    assert refitted == [
        list(topic)
        for topic in read_table(demo_warehouse, "grid").query("k == 6")["top_terms"].item()
    ]
    assert run_grid("topics.pick.k=", "topics.k=[2, 4]", "topics.noise_seeds=1")["fitted"] == 1
    assert sorted(read_table(warehouse, "grid")["k"]) == [2, 4]
    assert run_grid("topics.k=[3, 6]")["fitted"] == 0


def test_mllib_recovers_topics_whatever_the_order(spark, warehouse, demo_warehouse):
    Project(warehouse, settings={"topics.engine": "mllib", "topics.k": [5]}).topics()
    [cell] = read_table(warehouse, "grid").itertuples()
    assert cell.c_v == pytest.approx(
        compute_c_v_by_brute_force(cell.top_terms, read_table(warehouse, "tokens")["tokens"]),
        abs=1e-6,
    )
    assert set(read_table(warehouse, "topic_labels")["label"]) >= {
        "CLIMATE",
        "MACPRUD",
        "MON_POL",
        "PAYSECS",
    }
    assert cell.perplexity < 1.05 * read_table(demo_warehouse, "grid")["perplexity"].min()
    # A new command has no cached topics, and fits the selected cell again.
    stored = read_table(warehouse, "topic_terms")
    shutil.rmtree(warehouse / "topic_terms")
    Project(warehouse).topics()
    assert_frames_equal(stored, read_table(warehouse, "topic_terms"), ignore=("made_by",))


def test_past_its_limit_fanout_fits_a_sample_and_transforms_all(warehouse, monkeypatch):
    dtm = read_table(warehouse, "dtm").query("not held_out")
    monkeypatch.setattr(fanout, "MAX_ENTRIES", dtm["counts"].map(len).sum() / 2)
    Project(warehouse, settings={"topics.k": [5]}).topics()
    fitted_words = read_table(warehouse, "topics")["pseudo_count"].sum()
    assert fitted_words / dtm["counts"].map(sum).sum() == pytest.approx(0.5, abs=0.08)
    assert read_table(warehouse, "document_topics")["doc_id"].nunique() == 432


def test_the_default_grid_compares_priors_at_the_smallest_k_only(warehouse):
    defaults = {"topics.k": None, "topics.alpha": [0.11, 0.51], "topics.beta": [0.01, 0.11]}
    Project(warehouse, settings=defaults).grid()
    grid = read_table(warehouse, "grid")
    assert grid.groupby("k").size().tolist() == [4, 1, 1]
    leading = grid.merge(grid.query("selected")[["alpha", "beta"]]).set_index("k")["c_v"]
    assert len(leading) == 3
    assert leading[grid["k"].min()] == grid.groupby("k")["c_v"].max().iloc[0]
    Project(warehouse, settings={"topics.pick.alpha": 0.51}).grid()
    whole = read_table(warehouse, "grid")
    assert len(whole) == 12
    assert whole.query("selected")["alpha"].item() == 0.51
