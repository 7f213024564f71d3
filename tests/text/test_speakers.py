import pytest

from cbtext_spark.text.speakers import unify_speakers


def unify_names(speakers, aliases=None):
    pairs = [speaker if isinstance(speaker, tuple) else ("Fed", speaker) for speaker in speakers]
    names = unify_speakers([(*pair, 2020) for pair in pairs], aliases or {})
    return [names[pair] for pair in pairs]


def test_offices_initials_and_case_do_not_split_a_speaker():
    spellings = [
        "Jerome H. Powell",
        "Chair Jerome H. Powell",
        "Governor Jerome H. Powell",
        "Chair Pro Tempore Jerome H. Powell",
        "Jerome H Powell",
        "JEROME POWELL",
        "Powell, Jerome",
        "J. H. Powell",
        "Mr. Powell",
        "Jerome H. Powell, Chair",
    ]
    assert set(unify_names(spellings)) == {"Jerome H. Powell"}
    assert set(unify_names(["Benoit Coeure", "Benoît Cœuré"])) == {"Benoît Cœuré"}


@pytest.mark.parametrize(
    "speakers",
    [
        ["Stanley Fischer", "Andreas Fischer", "Fischer"],
        ["Richard W. Fisher", "Paul Fisher", "Peter Fisher", "P. Fisher"],
        [("Fed", "Richard W. Fisher"), ("Bank of England", "Fisher")],
        ["Member A", "Member B"],
        ["Janet Yellen", "Ben Bernanke and Janet Yellen"],
    ],
)
def test_people_who_may_differ_stay_apart(speakers):
    assert len(set(unify_names(speakers))) == len(speakers)


def test_an_alias_joins_a_nickname_under_the_chosen_name():
    speakers = ["Andrew G. Haldane", "Sandy Haldane", "Mr Sandy Haldane", "Sandy Haldane"]
    assert len(set(unify_names(speakers))) == 2
    assert set(unify_names(speakers, {"Sandy Haldane": "Andrew Haldane"})) == {"Andrew Haldane"}


def test_a_transliterated_umlaut_joins_only_the_name_that_has_it():
    spellings = ["Juergen Stark", "Jürgen Stark", "Jurgen Stark", "Michael Hall", "Michal Hall"]
    unified = unify_speakers([("ECB", name, 1990 + 6 * n) for n, name in enumerate(spellings)], {})
    assert list(unified.values()) == [*["Jürgen Stark"] * 3, *spellings[3:]]


@pytest.mark.parametrize(
    ("first", "second", "second_year", "is_one_person"),
    [
        ("Dave Penn", "David Penn", 2003, True),
        ("E.A.J. Penn", "Edward Penn", 2001, True),
        ("Andy Penn", "Andrew G Penn", 2000, True),
        ("TT Penn", "Tito Penn", 2000, True),
        ("A D Penn", "Daniel Penn", 2000, True),
        ("Seong-Tae Penn", "Seongtae Penn", 2002, True),
        ("Amando Penn", "Armando Penn", 2000, True),
        ("Dave Penn", "David Penn", 2015, False),
        ("V S Penn", "Samuel Penn", 2003, False),
        ("David A Penn", "David B Penn", 2000, False),
        ("Andrew Penn", "David Penn", 2000, False),
    ],
)
def test_short_forms_join_where_the_years_fit(first, second, second_year, is_one_person):
    names = unify_speakers([("BoE", first, 2000), ("BoE", second, second_year)], {})
    assert (len(set(names.values())) == 1) == is_one_person


def test_short_forms_stay_apart_at_different_banks():
    assert len(set(unify_names([("BoE", "Dave Penn"), ("ECB", "David Penn")]))) == 2
