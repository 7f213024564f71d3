import datetime as dt
import shutil

import numpy as np
import pandas as pd
import pytest

from cbtext_spark import Project, UserError
from tests.commands.corpus import ARCADIA, AUGUST, BASE, BOREALIA, JULY
from tests.crashes import inject_crash, is_publication_of
from tests.support import (
    assert_frames_equal,
    assert_tables_match_documents,
    open_project,
    read_table,
    write_rows,
)

OFF_TOPIC = (
    "The weak, poor and bad orchestra played a symphony for the violin and piano in the garden."
)


@pytest.fixture(scope="module")
def updated_warehouse(base_warehouse, tmp_path_factory):
    """The base warehouse after two monthly updates from one overwritten file."""
    directory = tmp_path_factory.mktemp("updated")
    warehouse = shutil.copytree(base_warehouse, directory / "warehouse")
    (inbox := directory / "inbox").mkdir()
    for rows in (JULY, AUGUST):
        write_rows(inbox / "new.csv", rows)
        assert open_project(warehouse).update(inbox)["update"]["refit_due"] is False
    return warehouse


@pytest.fixture
def updated(updated_warehouse, tmp_path):
    return shutil.copytree(updated_warehouse, tmp_path / "warehouse")


def test_history_is_frozen_and_a_short_series_is_filtered_once_it_is_long_enough(
    base_warehouse, updated_warehouse
):
    assert_tables_match_documents(updated_warehouse, len(BASE + JULY + AUGUST))
    before, after = (read_table(w, "sentiment_index") for w in (base_warehouse, updated_warehouse))
    earlier = after[(after["bank"] == ARCADIA) & (after["month"] < dt.date(2018, 7, 1))]
    assert_frames_equal(
        before[before["bank"] == ARCADIA], earlier, ignore=["made_by"], check_exact=True
    )
    short_before, short_after = (
        i.query("bank == @BOREALIA and series == 'CBSIw'", local_dict=globals())
        for i in (before, after)
    )
    assert short_before["filtered"].isna().all()
    assert short_after["filtered"].notna().all()
    vintages = read_table(updated_warehouse, "index_vintages").groupby("vintage")["reason"].first()
    assert vintages.tolist() == ["run", "update", "update"]
    assert read_table(updated_warehouse, "index_revisions").empty


def test_a_late_document_revises_only_its_month_and_a_repeat_adds_nothing(
    indexed, base_warehouse, tmp_path
):
    rows = [
        BASE[0] | {"date": "2017-06-15", "text": OFF_TOPIC},
        BASE[5] | {"text": f"Remarks\n{BASE[5]['text']}"},
    ]
    project = open_project(indexed)
    late = write_rows(tmp_path / "late.csv", rows)
    result = project.update(late)["update"]
    assert (result["documents"], result["rejected"]) == (1, {"duplicate": 1})
    assert "refit is due" in result["warning"]
    both = read_table(base_warehouse, "sentiment_index").merge(
        read_table(indexed, "sentiment_index"), on=["bank", "month", "series"]
    )
    moved = {
        c: both["month"][~np.isclose(both[f"{c}_x"], both[f"{c}_y"], 0, 0, True)]
        for c in ("value", "filtered")
    }
    assert set(moved["value"]) == {moved["filtered"].min()} == {dt.date(2017, 6, 1)}
    assert read_table(indexed, "index_revisions")[["vintage", "change"]].to_numpy().tolist() == [
        [2, "added"]
    ]
    late.touch()
    assert project.update(late)["ran"] == ["ingest"]
    assert len(read_table(indexed, "rejections")) == 1
    with pytest.raises(UserError, match="frozen"):
        project.update(late, {"topics.k": [9]})


def test_a_crash_after_documents_then_bad_input_then_the_update_again(indexed, tmp_path):
    project = open_project(indexed)
    july = write_rows(tmp_path / "july.csv", JULY)
    with inject_crash(is_publication_of("tokens")):
        project.update(july)
    assert (
        len(read_table(indexed, "documents"))
        == len(BASE + JULY)
        > len(read_table(indexed, "tokens"))
    )
    assert project.status()["stages"]["index"] == "unfinished"
    (tmp_path / "empty").mkdir()
    with pytest.raises(UserError, match="no files"):
        project.update(tmp_path / "empty")
    project.update(july)
    assert_tables_match_documents(indexed, len(BASE + JULY))


def test_input_settings_reread_nothing_and_aliases_apply_to_stored_documents(updated, tmp_path):
    assert open_project(updated, {"input.date_order": "day_first"}).index()["ran"] == []
    aliases = write_rows(tmp_path / "aliases.csv", [{"bank": "Northern Bank", "alias": BOREALIA}])
    open_project(updated, {"input.bank_aliases": aliases}).index()
    assert set(read_table(updated, "sentiment_index")["bank"]) == {ARCADIA, "Northern Bank"}
    assert_tables_match_documents(updated, len(BASE + JULY + AUGUST))
    write_rows(aliases, [{"bank": "Northern Bank", "alias": "another name"}])
    assert open_project(updated).status()["stages"]["index"] == "fresh"
    result = open_project(updated, {"input.bank_aliases": aliases}).sentiment()
    assert set(result["ingest"]["banks"]) == {ARCADIA, BOREALIA}


def test_an_update_keeps_the_stored_copy_of_a_settings_file(indexed, tmp_path):
    (masks := tmp_path / "masks.txt").write_text("price stability")
    (themes := tmp_path / "themes.toml").write_text('cards = "card, wallet"')
    settings = {"sentiment.masks_file": masks, "sentences.themes_file": themes}
    open_project(indexed, settings).index()
    expected = open_project(indexed).series("attention", theme="cards")
    themes.unlink()
    masks.write_text("been weak\nwere weak\nso weak")
    assert set(open_project(indexed).status()["stages"].values()) == {"fresh"}
    assert_frames_equal(expected, open_project(indexed).series("attention", theme="cards"))
    open_project(indexed, settings).update(write_rows(tmp_path / "july.csv", JULY))
    assert read_table(indexed, "index_revisions").empty
    open_project(indexed, {"sentiment.masks_file": masks}).index()
    assert "rescored" in set(read_table(indexed, "index_revisions")["change"])
    assert len(list((indexed / "_settings").iterdir())) == 2


def test_a_refit_of_sentiment_leaves_the_model_frozen(updated, tmp_path):
    project = open_project(updated)
    project.sentiment(refit=True)
    assert set(project.status()["stages"].values()) == {"fresh"}
    open_project(updated, {"topics.k": [5]}).sentiment()
    with pytest.raises(UserError, match="grid stage must be fitted.*cbtext index"):
        project.update(write_rows(tmp_path / "a.csv", [JULY[0] | {"date": "2018-09-09"}]))
    assert len(read_table(updated, "documents")) == len(BASE + JULY + AUGUST)


def test_labels_move_nothing_until_a_refit(updated, updated_warehouse, tmp_path, cli):
    cli("label", "-w", updated, "--out", sheet := tmp_path / "labels.csv")
    cli("label", "-w", updated, "--from", sheet)
    before = read_table(updated_warehouse, "sentiment_index")
    assert_frames_equal(
        before, read_table(updated, "sentiment_index"), ignore=["made_by"], check_exact=True
    )
    pd.read_csv(sheet).assign(label="All").to_csv(sheet)
    cli("label", "-w", updated, "--from", sheet)

    def read_headline(warehouse=updated):
        rows = read_table(warehouse, "sentiment_index").query("series == 'CBSIw'")
        return [*rows["filtered"], *rows["filtered_error"]]

    frozen = pytest.approx(read_headline(updated_warehouse), abs=1e-12)
    assert read_headline() == frozen
    cli("index", "-w", updated, "--refit")
    assert read_headline() != frozen
    assert read_table(updated, "index_vintages")["reason"].iloc[-1] == "refit"
    assert open_project(updated).status()["updates_since_fit"] == 0


def test_replace_deletes_the_updated_documents_from_every_table(
    updated, base_warehouse, base_csv, cli
):
    assert "Dropped 8 stored documents" in cli("run", base_csv, "-w", updated, "--replace")
    assert_tables_match_documents(updated, len(BASE))
    assert_frames_equal(
        *(read_table(w, "document_topics") for w in (base_warehouse, updated)), ignore=["made_by"]
    )


def test_a_wider_grid_uses_the_training_snapshot(updated, base_warehouse, tmp_path):
    reference = shutil.copytree(base_warehouse, tmp_path / "reference")
    for warehouse in (updated, reference):
        result = open_project(warehouse, {"topics.k": [4, 5], "topics.noise_seeds": 1}).grid()
        assert result["grid"]["fitted"] == 1
    assert_frames_equal(
        read_table(reference, "grid"),
        read_table(updated, "grid"),
        ignore=["fit_seconds", "made_by"],
    )


@pytest.mark.slow
def test_each_model_and_selection_has_its_own_freshness(indexed, tmp_path):
    project = open_project(indexed)
    for name in ("first", "second"):
        project.embed("lsa", name=name, dimensions=4)
    project.measure()
    corrected = write_rows(tmp_path / "a.csv", [BASE[0] | {"speaker": "The Governor"}, *JULY])
    project.update(corrected, supersede=True)
    project.embed("lsa", name="first", dimensions=4)
    states = project.status()["stages"]
    assert [states[name] for name in ("embed:first", "embed:second", "embed")] == [
        "fresh",
        "stale",
        "stale",
    ]
    with pytest.raises(UserError, match="embed:second stage is stale"):
        Project(indexed).table("document_vectors")
    assert Project(indexed).table("document_vectors", stale=True).count() == 2 * len(BASE) + len(
        JULY
    )
    # The earlier selection of all documents still holds, and the corrected document is redone.
    assert project.measure(banks=BOREALIA)["documents"] == 1 + len(JULY)
    assert len(read_table(indexed, "document_measures")) == len(BASE + JULY)
