import pytest

from cbtext_spark.text.speakers import unify_speakers


def unify_names(speakers, aliases=None):
    pairs = [speaker if isinstance(speaker, tuple) else ("Fed", speaker) for speaker in speakers]
    names = unify_speakers(pairs, aliases or {})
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
    speakers = ["Andrew G. Haldane", "Andy Haldane", "Mr Andy Haldane", "Andy Haldane"]
    assert len(set(unify_names(speakers))) == 2
    assert set(unify_names(speakers, {"Andy Haldane": "Andrew Haldane"})) == {"Andrew Haldane"}


def test_a_transliterated_umlaut_joins_only_the_name_that_has_it():
    spellings = ["Juergen Stark", "Jürgen Stark", "Jurgen Stark", "Michael Hall", "Michal Hall"]
    unified = unify_speakers([("ECB", spelling) for spelling in spellings], {})
    assert list(unified.values()) == [*["Jürgen Stark"] * 3, *spellings[3:]]
