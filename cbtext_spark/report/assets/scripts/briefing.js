// The first screen: the bank's latest months against the months before.
import { documentsByBank, metadata } from "data";
import { buildDecisionCard } from "redline";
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
  formatMonth,
  formatName,
  formatSigned,
  MEASURES,
} from "text";

const WINDOW_MONTHS = 3,
  THEME_COUNT = 3;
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

/** Return why the latest window has nothing to be compared with. */
function describeGap(windows) {
  if (windows.has(1)) return "No document of the three months before has a value.";
  const previous = [...windows].findLast(([age]) => age > 0)?.[1].at(-1);
  const gap = previous
    ? `: no document lies between ${formatMonth(previous.month)} and ${formatMonth(windows.get(0)[0].month)}`
    : "";
  return `Nothing earlier to compare with${gap}.`;
}

/** Compare the latest window with the one before, against the spread of documents within all windows. */
function describeMove(measure, summaries, windows) {
  const [latest, previous] = [0, 1].map((age) => summaries.get(age));
  if (!previous?.documents) return [describeGap(windows)];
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
      createElement("p", "", ...describeMove(measure, summaries, windows)),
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
        createElement("p", "note", "Mean share of a document's sentences, before and now."),
      ]
    : [createElement("p", "", windows.has(1) ? "None." : describeGap(windows))];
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

function describeEmptySelection() {
  const months = documentsByBank.get(state.bank).map((row) => row.month);
  if (months.at(-1) < state.from)
    return `This bank's documents end in ${formatMonth(months.at(-1))}, before the chosen period.`;
  if (state.to && months[0] > state.to)
    return `This bank's documents start in ${formatMonth(months[0])}, after the chosen period.`;
  return "No document matches these choices.";
}

export function renderBriefing() {
  const rows = selectDocuments(state.bank, (month) => month <= (state.to || "9999"));
  const cards = document.getElementById("cards"),
    decision = document.getElementById("last-decision"),
    period = document.getElementById("briefing-period");
  document.getElementById("briefing-bank").textContent = state.bank;
  if (!rows.length || !isInPeriod(rows.at(-1).month)) {
    period.textContent = describeEmptySelection();
    decision.replaceChildren();
    return cards.replaceChildren();
  }
  const last = toMonthNumber(rows.at(-1).month);
  const first = Math.max(last - WINDOW_MONTHS + 1, state.from ? toMonthNumber(state.from) : 0);
  const windows = Map.groupBy(rows, (row) =>
    Math.max(Math.ceil((first - toMonthNumber(row.month)) / WINDOW_MONTHS), 0),
  );
  const months = new Set([first, last].map((number) => formatMonth(toMonth(number))));
  period.textContent = [[...months].join(" to "), describeView(["theme", "label", "kind"])]
    .filter(Boolean)
    .join(" · ");
  const measures = metadata.measures.filter((measure) => measure in WORDS).slice(0, 2);
  cards.replaceChildren(
    ...measures.map((measure) => buildMeasureCard(measure, windows)),
    ...(metadata.themes.length ? [buildThemeCard(windows)] : []),
  );
  decision.replaceChildren(buildDecisionCard(first));
}
