import pytest

from cbtext_spark.text.banks import BankRegistry
from tests.support import FED


@pytest.mark.parametrize(
    "alias, bank",
    [
        *(
            (alias, FED)
            for alias in (
                "Fed",
                "FRB",
                "the federal reserve",
                "U.S. Federal Reserve",
                "united states",
            )
        ),
        ("Federal Reserve Bank of St Louis", "Federal Reserve Bank of St. Louis"),
        ("European Central Bank (ECB)", "European Central Bank"),
        ("Bank of  Atlantis", "Bank of Atlantis"),
    ],
)
def test_aliases(alias, bank):
    assert BankRegistry().canonicalize_name(alias) == bank


def test_users_extend_the_aliases():
    banks = BankRegistry([("Fed", "Eccles"), ("Bank of Atlantis", "BoA")])
    assert (banks.canonicalize_name("eccles"), banks.canonicalize_name("BOA")) == (
        FED,
        "Bank of Atlantis",
    )


@pytest.mark.parametrize(
    "description, bank",
    [
        ("Speech by the Chair of the Federal Reserve, at the Bank of Japan", FED),
        (
            "Remarks at the ECB Forum by the Governor of the Bank of Canada, Sintra",
            "Bank of Canada",
        ),
        (
            "Speech by the Governor of the Reserve Bank of Fiji, at the Bank of England",
            "Reserve Bank of Fiji",
        ),
        (
            "Speech by a Member of the Governing Council of the ECB and Governor of the Bank of Italy",
            "Banca d'Italia",
        ),
        (
            "Speech by the President of the Federal Reserve Bank of New York, before the Fed",
            "Federal Reserve Bank of New York",
        ),
        ("Speech by a professor at the Bank of Japan", None),
    ],
)
def test_affiliation_excludes_the_host(description, bank):
    assert BankRegistry().find_affiliation(description) == bank
