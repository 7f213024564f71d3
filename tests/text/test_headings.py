import pytest

from cbtext_spark.text.banks import BankRegistry
from cbtext_spark.text.headings import extract_role
from tests.support import FED


@pytest.mark.parametrize(
    "heading, expected",
    [
        (
            ["Speech by A B, Deputy Governor of the Bank of Japan, at the Bank of Italy"],
            ("Deputy Governor", "Bank of Japan"),
        ),
        (
            ["Remarks by A B", "Vice Chair for Supervision", FED],
            ("Vice Chair for Supervision", FED),
        ),
        (["A B, Chair of the Financial Stability Board"], ("Chair", "Financial Stability Board")),
        (["The outlook"], (None, None)),
    ],
)
def test_roles(heading, expected):
    assert extract_role(heading, BankRegistry()) == expected
