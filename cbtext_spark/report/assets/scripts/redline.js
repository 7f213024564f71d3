// The bank's last statement or minutes, with its changes against the one before.
import { metadata, selectRows } from "data";
import { state } from "state";
import { isInPeriod, toMonthNumber } from "statistics";
import { createElement, formatCount, formatDay } from "text";

const OPEN_CHARACTERS = 3000; // a statement fits; the rest of long minutes opens on request
const TAGS = { added: "ins", removed: "del", unchanged: "span" };

function buildParagraphs(runs) {
  const paragraphs = [createElement("p", "")];
  for (const { change, text } of runs) {
    for (const [index, words] of text.split("\n").entries()) {
      if (index) paragraphs.push(createElement("p", ""));
      if (words) paragraphs.at(-1).append(createElement(TAGS[change], "", words.trim()), " ");
    }
  }
  return paragraphs.filter((paragraph) => paragraph.textContent);
}

function buildRedline() {
  if (!metadata.hasQuotes) return [];
  const paragraphs = buildParagraphs(selectRows("redlines", { bank: state.bank }));
  let length = 0;
  const { shown = [], rest } = Object.groupBy(paragraphs, (paragraph) => {
    const group = length < OPEN_CHARACTERS ? "shown" : "rest";
    length += paragraph.textContent.length;
    return group;
  });
  const summary = createElement(
    "summary",
    "",
    `${formatCount(rest?.length ?? 0, "paragraph")} more`,
  );
  const key = [createElement("ins", "", "added"), " ", createElement("del", "", "removed")];
  return [
    createElement("p", "note", "Key: ", ...key),
    createElement(
      "div",
      "redline",
      ...shown,
      ...(rest ? [createElement("details", "", summary, ...rest)] : []),
    ),
  ];
}

function buildContent(firstMonthNumber) {
  const [{ kind, date, previous_date, summary }] = selectRows("last_decisions", {
    bank: state.bank,
  });
  if (!date)
    return [createElement("h3", "", "The last statement"), createElement("p", "", summary)];
  const title = `The last ${kind}: ${formatDay(date)}`;
  if (!isInPeriod(date.slice(0, 7)))
    return [
      createElement("h3", "", title),
      createElement("p", "", "It is outside the chosen period."),
    ];
  const age = firstMonthNumber - toMonthNumber(date);
  const warning = `This is ${formatCount(age, "month")} before the months above: the data has no later one.`;
  return [
    createElement("h3", "", `${title}, against ${formatDay(previous_date)}`),
    createElement(
      "p",
      "",
      ...(age > 0 ? [createElement("strong", "", warning), " "] : []),
      summary,
    ),
    ...buildRedline(),
  ];
}

/** Return the card, for a briefing that starts in the month `firstMonthNumber`. */
export const buildDecisionCard = (firstMonthNumber) =>
  Object.assign(createElement("div", "card", ...buildContent(firstMonthNumber)), {
    id: "briefing-redline",
  });
