// One month's documents, as cards whose contributions add up to its value.
import { metadata } from "data";
import { state } from "state";
import { buildSeries, getValue, resolveMonth, selectDocuments, sumValues } from "statistics";
import {
  createElement,
  formatCount,
  formatDay,
  formatLabel,
  formatMonth,
  formatName,
  formatSigned,
  MEASURES,
} from "text";

const CARDS_PER_SIDE = 2;
const DECISIONS = { "-1": "rate cut", 0: "rate held", 1: "rate raised" };

export function listMonthDocuments() {
  const month = resolveMonth(buildSeries())?.month;
  const rows = selectDocuments().filter((row) => row.month === month && getValue(row) !== null);
  return rows
    .map((row) => {
      const { date, title, speaker, kind, label, url, decision } = row,
        quote = !state.theme && row.quotes[state.measure];
      const values = { value: getValue(row), contribution: getValue(row) / rows.length };
      return {
        date,
        title,
        speaker,
        kind,
        label,
        decision: decision ?? null,
        ...values,
        url,
        quote: quote?.text ?? null,
        words: quote?.words ?? null,
      };
    })
    .sort((a, b) => b.value - a.value);
}

function markWords(text, words) {
  const counted = new Set(words.split(" "));
  return text
    .split(/([\p{L}\p{M}]+)/u)
    .map((part) =>
      part && counted.has(part.toLowerCase()) ? createElement("mark", "", part) : part,
    );
}

function buildContribution(value) {
  return createElement("span", "contribution", formatSigned(value, 3));
}

function buildCard(row) {
  const title = row.title ?? formatName(row.kind);
  const link =
    /^https?:\/\//i.test(row.url) &&
    Object.assign(createElement("a", "", title), {
      href: row.url,
      rel: "noreferrer",
      target: "_blank",
    });
  const facts = [
    formatDay(row.date),
    row.speaker,
    formatLabel(row.label),
    DECISIONS[row.decision],
    `own value ${formatSigned(row.value)}`,
  ];
  return createElement(
    "article",
    "",
    buildContribution(row.contribution),
    createElement("strong", "", link || title),
    createElement("p", "note", facts.filter(Boolean).join(" · ")),
    ...(row.quote ? [createElement("blockquote", "", ...markWords(row.quote, row.words))] : []),
  );
}

/** Return why a card may have no sentence. */
function describeMissingQuotes() {
  if (!metadata.hasQuotes) return "This page was made without source text.";
  if (state.theme) return "The page holds no sentences by theme. Choose all themes to see some.";
  if (!metadata.quotedMeasures.includes(state.measure))
    return "The page holds no sentences for this measure.";
  return `The page holds a sentence only for the ${CARDS_PER_SIDE} documents, of any subject and kind, that pulled a month most in each direction.`;
}

export function buildMonthPanel(rows) {
  const { month, value, trend } = resolveMonth(buildSeries());
  const sides = {
    "Pulled it up": rows.filter((row) => row.value > 0).slice(0, CARDS_PER_SIDE),
    "Pulled it down": rows
      .filter((row) => row.value < 0)
      .sort((a, b) => a.value - b.value)
      .slice(0, CARDS_PER_SIDE),
  };
  const rest = rows.filter((row) => !Object.values(sides).flat().includes(row));
  const total = selectDocuments().filter((row) => row.month === month).length;
  const facts = [
    formatCount(rows.length, "document"),
    total > rows.length && `${total - rows.length} more without a value`,
    trend !== null && `trend ${formatSigned(trend, 3)}`,
  ];
  const remainder = createElement(
    "details",
    "",
    createElement(
      "summary",
      "",
      buildContribution(sumValues(rest.map((row) => row.contribution))),
      `The other ${formatCount(rest.length, "document")}`,
    ),
    ...rest.map(buildCard),
  );
  remainder.open = rest.length === rows.length;
  return [
    createElement(
      "p",
      "level",
      `${MEASURES[state.measure].title} in ${formatMonth(month)} `,
      createElement("span", "", formatSigned(value, 3)),
    ),
    createElement("p", "note", facts.filter(Boolean).join(" · ")),
    createElement(
      "div",
      "pair",
      ...Object.entries(sides)
        .filter(([, side]) => side.length)
        .map(([heading, side]) =>
          createElement("div", "", createElement("h4", "", heading), ...side.map(buildCard)),
        ),
    ),
    ...(rest.length ? [remainder] : []),
    createElement("p", "note", rows.every((row) => row.quote) ? "" : describeMissingQuotes()),
  ];
}
