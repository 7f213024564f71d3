// The first screen: the bank's latest months against the months before.
import { metadata, selectRows } from "data";
import { state } from "state";
import {
  isInPeriod,
  listValues,
  selectDocuments,
  summarizeValues,
  sumValues,
  toMonth,
  toMonthNumber,
  Z_95,
} from "statistics";
import {
  createElement,
  describeView,
  formatCount,
  formatDay,
  formatMonth,
  formatName,
  formatSigned,
  MEASURES,
} from "text";

const WINDOW_MONTHS = 3,
  THEME_COUNT = 3,
  CONTEXT_WORDS = 5;
const WORDS = {
  stance: {
    signs: ["dovish", "neutral", "hawkish"],
    bounds: [0.02, 0.1],
    moves: ["More dovish", "More hawkish"],
  },
  tone: {
    signs: ["negative", "balanced", "positive"],
    bounds: [0.05, 0.2],
    moves: ["More negative", "More positive"],
  },
  score: {
    signs: ["negative", "balanced", "positive"],
    bounds: [0.05, 0.2],
    moves: ["Lower", "Higher"],
  },
};

function describeLevel(value, { signs, bounds }) {
  if (Math.abs(value) < bounds[0]) return formatName(signs[1]);
  return formatName(
    `${Math.abs(value) < bounds[1] ? "mildly " : ""}${signs[1 + Math.sign(value)]}`,
  );
}

/** Compare the latest window with the one before, against the spread of documents within all windows. */
function describeMove(measure, summaries) {
  const [latest, previous] = [0, 1].map((age) => summaries.get(age));
  if (!previous?.documents) return ["No document in the three months before to compare with."];
  const groups = [...summaries.values()].filter((group) => group.documents);
  const freedom = sumValues(groups.map((group) => group.documents - 1)),
    change = latest.value - previous.value;
  const variance = sumValues(groups.map((group) => group.squares)) / freedom;
  const noise = Z_95 * Math.sqrt(variance * (1 / latest.documents + 1 / previous.documents));
  const direction =
    Math.abs(change) < 0.005
      ? "Unchanged from"
      : `${WORDS[measure].moves[Number(change > 0)]} than`;
  const verdict =
    freedom < 10
      ? "Too few documents to tell it from noise"
      : Math.abs(change) > noise
        ? "Beyond noise"
        : "Within noise";
  return [
    `${direction} the three months before (${formatSigned(previous.value)}). `,
    createElement("strong", "", verdict),
    freedom < 10 ? "." : `\u00a0(±${noise.toFixed(2)}).`,
  ];
}

function buildMeasureCard(measure, windows) {
  const theme = measure === "score" ? "" : state.theme;
  const summaries = new Map(
    [...windows].map(([age, rows]) => [age, summarizeValues(listValues(rows, measure, theme))]),
  );
  const { value, documents } = summaries.get(0),
    heading = createElement("h3", "", MEASURES[measure].title);
  if (!documents)
    return createElement(
      "div",
      "card",
      heading,
      createElement("p", "", "No document of these months has a value."),
    );
  const usual = summarizeValues(listValues([...windows.values()].flat(), measure, theme)).value;
  const level = createElement(
    "p",
    "level",
    describeLevel(value, WORDS[measure]),
    " ",
    createElement("span", "", formatSigned(value)),
  );
  const basis = `On ${formatCount(documents, "document")}; this bank's average is ${formatSigned(usual)}.`;
  return Object.assign(
    createElement(
      "div",
      "card",
      heading,
      level,
      createElement("p", "", ...describeMove(measure, summaries)),
      createElement("p", "note", basis),
    ),
    { id: `briefing-${measure}` },
  );
}

function buildThemeCard(windows) {
  const getShare = (age, theme) =>
    summarizeValues(listValues(windows.get(age) ?? [], "attention", theme)).value;
  const gains = metadata.themes
    .map((theme) => ({ theme, now: getShare(0, theme), before: getShare(1, theme) }))
    .filter(({ now, before }) => before !== null && now - before >= 0.001)
    .sort((a, b) => b.now - b.before - (a.now - a.before));
  const toPercent = (share) => `${(100 * share).toFixed(1)}%`;
  const items = gains
    .slice(0, THEME_COUNT)
    .map(({ theme, now, before }) =>
      createElement(
        "li",
        "",
        createElement("strong", "", formatName(theme)),
        ` ${toPercent(before)} → ${toPercent(now)}`,
      ),
    );
  const content = items.length
    ? [
        createElement("ul", "", ...items),
        createElement("p", "note", "Share of sentences, before and now."),
      ]
    : [createElement("p", "", "None.")];
  return Object.assign(
    createElement(
      "div",
      "card",
      createElement("h3", "", "Themes that gained attention"),
      ...content,
    ),
    { id: "briefing-themes" },
  );
}

function buildRedline() {
  const runs = selectRows("redlines", { bank: state.bank });
  if (!runs.length || !isInPeriod(runs[0].date.slice(0, 7))) return [];
  const parts = runs.flatMap(({ change, text }) => {
    if (change !== "unchanged")
      return [createElement(change === "added" ? "ins" : "del", "", text), " "];
    const words = text.split(" "),
      isLong = words.length > 3 * CONTEXT_WORDS;
    return [
      (isLong
        ? [...words.slice(0, CONTEXT_WORDS), "…", ...words.slice(-CONTEXT_WORDS)]
        : words
      ).join(" "),
      " ",
    ];
  });
  const heading = createElement(
    "h3",
    "",
    `The last statement: ${formatDay(runs[0].date)}, against ${formatDay(runs[0].previous_date)}`,
  );
  const text = Object.assign(createElement("p", "redline", ...parts), { tabIndex: 0 });
  const card = createElement(
    "div",
    "card wide",
    heading,
    createElement("p", "", runs[0].summary),
    text,
  );
  return [Object.assign(card, { id: "briefing-redline" })];
}

export function renderBriefing() {
  const rows = selectDocuments(state.bank, (month) => month <= (state.to || "9999"));
  const cards = document.getElementById("cards"),
    period = document.getElementById("briefing-period");
  document.getElementById("briefing-bank").textContent = state.bank;
  if (!rows.length) {
    period.textContent = "No document matches these choices.";
    return cards.replaceChildren();
  }
  const last = toMonthNumber(rows.at(-1).month),
    selection = describeView(["theme", "label", "kind"]);
  const windows = Map.groupBy(rows, (row) =>
    Math.floor((last - toMonthNumber(row.month)) / WINDOW_MONTHS),
  );
  period.textContent = [
    `${formatMonth(toMonth(last - WINDOW_MONTHS + 1))} to ${formatMonth(toMonth(last))}`,
    selection,
  ]
    .filter(Boolean)
    .join(" · ");
  const measures = metadata.measures.filter((measure) => measure in WORDS).slice(0, 2);
  cards.replaceChildren(
    ...measures.map((measure) => buildMeasureCard(measure, windows)),
    ...(metadata.themes.length ? [buildThemeCard(windows)] : []),
    ...buildRedline(),
  );
}
