from zipfile import ZipFile

import pandas as pd
import pytest

from cbtext_spark import UserError
from cbtext_spark.regression.macro import compute_monthly_macro, compute_monthly_rate
from cbtext_spark.regression.series_files import FileOptions, read_series
from cbtext_spark.text.banks import BankRegistry
from tests.support import FED, get_data_path

ECB = "European Central Bank"


def read_rates(path, bank):
    rows = read_series(str(path), BankRegistry(), "rate", FileOptions())
    return compute_monthly_rate(rows[rows["bank"] == bank])


@pytest.mark.parametrize(
    "name, bank, offset",
    [
        ("policy_rate_changes.csv", "Bank of England", 0),
        ("raw/bis_cbpol_2206.xlsx", "Bank of England", 0),
        ("raw/fred_DFEDTARU.csv", FED, 0.125),  # the top of the range, against its middle
        ("raw/ecb_data_portal_MRR_FR.csv", ECB, 0),
    ],
)
def test_downloads_agree_with_the_monthly_table(name, bank, offset):
    gaps = (
        read_rates(get_data_path(f"macro/{name}"), bank)
        - read_rates(get_data_path("macro/policy_rates.csv"), bank)
    ).dropna()
    assert len(gaps) > 150
    assert (gaps - offset).abs().lt(1e-9).mean() > 0.98


def test_the_ecbs_years_of_variable_rate_tenders_are_not_taken_for_holds():
    assert (
        read_rates(get_data_path("macro/raw/ecb_data_portal_MRR_FR.csv"), ECB)["2000-07":"2008-09"]
        .isna()
        .all()
    )


def test_fred_gdp_names_its_own_series():
    rows = read_series(
        str(get_data_path("macro/raw/fred_GDPC1.csv")), BankRegistry(), None, FileOptions()
    )
    assert set(zip(rows["bank"], rows["series"], strict=True)) == {(FED, "real_gdp")}


def test_decimal_commas_months_and_gaps(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "Rates\nMonth;Fed\n2020-01;1,5\n2020-02;n/a\n2020-03;0,25\n"
    )
    assert read_rates(path, FED).fillna(-1).to_dict() == dict(
        zip(pd.period_range("2020-01", "2020-03", freq="M"), [1.5, -1, 0.25], strict=True)
    )


@pytest.mark.parametrize(
    "text, cause",
    [
        ("date,rate\n2020-01-01,1", "BANK=FILE"),
        ("bank,date,rate\nFed,2020-01-01,high", "'high' is not a number"),
        ("bank,date,rate\nFed,2020-01-01,1\nFRB,2020-01-01,2", "two values"),
        ("bank,date,rate\nFed,01/02/2020,1", "input.date_order"),
    ],
)
def test_bad_series_name_the_cause(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_rates(tmp_path / "a.csv", FED)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Date Changed,Rate\n05 Mar 09,0.5", (None, "rate", "2009-03-05", 0.5)),
        ("date,rate\n1890-02-01,4", (None, "rate", "1890-02-01", 4)),
        ("Year,Day,Month,Rate\n2009,5,Mar,0.5", (None, "rate", "2009-03-05", 0.5)),
        ("Year,Month,Rate\n2009,3,0.5", (None, "rate", "2009-03-01", 0.5)),
        ("Year,Quarter,GDP\n2009,3,7", (None, "real_gdp", "2009-07-01", 7)),
        ("date,gdp\nQ3 2009,7", (None, "real_gdp", "2009-07-01", 7)),
        ("DATE,DFEDTARL,DFEDTARU\n2020-01-02,1,1.25", (FED, "rate", "2020-01-02", 1.125)),
        ("DATE,CPIAUCSL_PC1\n2020-01-01,2.5", (FED, "inflation", "2020-01-01", 2.5)),
        (
            "DATE,TIME PERIOD,A (HICP.M.U2.N.000000.4D0.INX)\n2020-01-31,2020Jan,9",
            (ECB, "cpi", "2020-01-31", 9),
        ),
        (
            "FREQ,REF_AREA,TIME_PERIOD,OBS_VALUE\nD,XM,2020-01-01,1\nM,XM,2020-01,2",
            (ECB, "rate", "2020-01-01", 1),
        ),
        (
            "REF_AREA:Reference area,TIME_PERIOD:Period,OBS_VALUE:Value\nUS:United States,2020-01,1",
            (FED, "rate", "2020-01-01", 1),
        ),
        (
            '{"seriesDetail": {"V1": {}}, "observations": [{"d": "2020-01-02", "V1": {"v": "2"}}]}',
            ("Bank of Canada", "rate", "2020-01-02", 2),
        ),
    ],
)
def test_publishers_layouts_in_a_zip(tmp_path, content, expected):
    with ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.json" if content.startswith("{") else "a.csv", content)
    argument = str(path) if expected[0] else f"Ours={path}"
    [row] = read_series(argument, BankRegistry(), "rate", FileOptions()).itertuples()
    assert (row.bank, row.series, str(row.date.date()), row.value) == (
        expected[0] or "Ours",
        *expected[1:],
    )


def test_the_ecb_apis_fixed_rate_has_no_invented_holds(tmp_path):
    rows = [
        f"FM.B.U2.EUR.4F.KR.MRR_FR.LEV,U2,{row}" for row in ("2000-06-09,4.25", "2008-10-15,3.75")
    ]
    (path := tmp_path / "a.csv").write_text(
        "\n".join(["KEY,REF_AREA,TIME_PERIOD,OBS_VALUE", *rows])
    )
    assert read_rates(path, ECB).isna().sum() == 99


@pytest.mark.parametrize(
    ("column", "message"),
    [("FEDFUNDS", "target rate"), ("rate", "target rate"), ("X_PCH", "level")],
)
def test_a_market_rate_or_a_transformed_series_is_refused(tmp_path, column, message):
    rows = {"date": pd.date_range("2000", periods=30, freq="MS"), column: [1.01, 1.02] * 15}
    pd.DataFrame(rows).to_csv(path := tmp_path / "a.csv", index=False)
    with pytest.raises(UserError, match=message):
        read_rates(f"Fed={path}", FED)


def test_a_percent_change_is_not_taken_for_a_level(tmp_path):
    months = pd.date_range("2000", periods=14, freq="MS")
    pd.DataFrame({"DATE": months, "CPIAUCSL_PC1": 2.5}).to_csv(
        path := tmp_path / "a.csv", index=False
    )
    inflation = read_series(f"Fed:cpi={path}", BankRegistry(), None, FileOptions())
    sample = compute_monthly_macro(inflation)
    assert sample["inflation"].tolist() == [2.5] * 14


def test_a_file_with_no_values_is_refused(tmp_path):
    (path := tmp_path / "a.csv").write_text("date,rate\n2009-03-15,\n2016-08-14,\n")
    with pytest.raises(UserError, match="no values"):
        read_rates(f"Fed={path}", FED)
