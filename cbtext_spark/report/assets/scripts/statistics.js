// The selected documents, their values, and means over them.
import { documentsByBank, metadata, selectRows } from "data";
import { state } from "state";

export const Z_95 = 1.96;
const TREND_MONTHS = 12;

export const toMonthNumber = (month) =>
  12 * Number(month.slice(0, 4)) + Number(month.slice(5, 7)) - 1;
export const toMonth = (number) =>
  `${Math.floor(number / 12)}-${String((number % 12) + 1).padStart(2, "0")}`;
export const isInPeriod = (month) => month >= state.from && month <= (state.to || "9999");
export const isYearInPeriod = (year) =>
  `${year}-12` >= state.from && `${year}-01` <= (state.to || "9999");
export const sumValues = (values) => values.reduce((total, value) => total + value, 0);

export function selectDocuments(
  bank = state.bank,
  isSelectedMonth = isInPeriod,
  kind = state.kind,
) {
  return documentsByBank
    .get(bank)
    .filter(
      (row) =>
        isSelectedMonth(row.month) &&
        [row.kind, ""].includes(kind) &&
        [row.label, ""].includes(state.label),
    );
}

/** Return a document's measure within a theme, or null if it has none. */
export function getValue(row, measure = state.measure, theme = state.theme) {
  return (theme ? row.themes.get(theme) : row)?.[measure] ?? (measure === "attention" ? 0 : null);
}

export const listValues = (rows, measure, theme) =>
  rows.map((row) => getValue(row, measure, theme)).filter((value) => value !== null);

/** Return the mean, its standard error and the count. */
export function summarizeValues(values) {
  const count = values.length,
    value = count ? sumValues(values) / count : null;
  const squares = sumValues(values.map((other) => (other - value) ** 2));
  return {
    value,
    error: count > 1 ? Math.sqrt(squares / (count - 1) / count) : null,
    documents: count,
    squares,
  };
}

/** Return the 95% interval, within the measure's range. */
export function computeInterval(value, error) {
  if (value === null || error === null) return { low: null, high: null };
  const [least, greatest] = metadata.ranges[state.measure].map(
    (bound, n) => bound ?? (n ? Infinity : -Infinity),
  );
  return {
    low: Math.max(value - Z_95 * error, least),
    high: Math.min(value + Z_95 * error, greatest),
  };
}

/**
 * Return a row for each value of `key`, with the summary of its documents.
 * @returns {Record<string, any>[]}
 */
export function summarizeGroups(rows, key, measure, theme) {
  return [...Map.groupBy(rows, (row) => row[key])]
    .map(([name, group]) => {
      const { squares, ...summary } = summarizeValues(listValues(group, measure, theme));
      return { [key]: name, ...summary };
    })
    .filter((row) => row.documents);
}

export const isPublishedSeries = () =>
  state.measure === metadata.indexMeasure && !state.theme && !state.kind;

/** Return every month in the period with its own value, and a trend that uses no later month. */
export function buildSeries(bank = state.bank) {
  const groups = Map.groupBy(
    selectDocuments(bank, () => true),
    (row) => toMonthNumber(row.month),
  );
  const values = new Map(
    [...groups]
      .map(([number, rows]) => /** @type {const} */ ([number, listValues(rows)]))
      .filter(([, list]) => list.length),
  );
  const published =
    isPublishedSeries() &&
    new Map(
      selectRows("trends", { bank, label: state.label }).map((row) => [
        row.month,
        { value: row.trend, error: row.error },
      ]),
    );
  const rows = [],
    last = Math.max(...values.keys());
  for (let number = Math.min(...values.keys()); number <= last; number++) {
    const month = toMonth(number),
      monthly = summarizeValues(values.get(number) ?? []);
    const recent = Array.from(
      { length: TREND_MONTHS },
      (_, age) => values.get(number - age) ?? [],
    ).flat();
    const trend = published
      ? (published.get(month) ?? { value: null, error: null })
      : summarizeValues(recent);
    if (!isInPeriod(month)) continue;
    const episode =
      metadata.episodes.find(([, first, end]) => first <= month && month <= end)?.[0] ?? null;
    rows.push({
      bank,
      month,
      value: monthly.value,
      documents: monthly.documents,
      trend: trend.value,
      ...computeInterval(trend.value, trend.error),
      episode,
    });
  }
  return rows;
}

/** Return the chosen month if it has a value, or else the latest that has. */
export function resolveMonth(series) {
  const months = series.filter((row) => row.value !== null);
  return months.find((row) => row.month === state.month) ?? months.at(-1);
}
