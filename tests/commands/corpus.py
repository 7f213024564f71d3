"""Two and a half years of generated speeches, and the months that follow."""

from cbtext_spark import demo
from tests.support import ONE_CELL

SETTINGS = ONE_CELL
ARCADIA, BOREALIA = demo.BANKS
_SPEECHES = demo.generate_speeches(per_month=2)


def select_speeches(first_month, last_month=None, banks=demo.BANKS):
    months = (first_month, last_month or first_month)
    return [r for r in _SPEECHES if months[0] <= r["date"][:7] <= months[1] and r["bank"] in banks]


# Borealia has too few months for the Kalman filter.
BASE = select_speeches("2016-01", "2018-06", [ARCADIA]) + select_speeches(
    "2018-03", "2018-06", [BOREALIA]
)
JULY = select_speeches("2018-07")
AUGUST = select_speeches("2018-08")
