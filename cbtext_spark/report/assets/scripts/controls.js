// The controls, which show the state and change it.
import { documentsByBank, metadata, selectRows } from "data";
import { bindPeriod, renderPeriod } from "period";
import {
  getBankColor,
  listKinds,
  listShownBanks,
  listThemes,
  MAX_COMPARED,
  state,
  updateState,
} from "state";
import { buildSeries, resolveMonth, toMonth, toMonthNumber } from "statistics";
import { createElement, formatBank, formatLabel, formatMonth, formatName, MEASURES } from "text";

const getControl = (name) =>
  /** @type {HTMLInputElement} */ (document.getElementById(`choose-${name}`));
/** @type {(selector: string) => NodeListOf<HTMLInputElement>} */
const selectElements = (selector) => document.querySelectorAll(selector);
/** @type {(values: string[], format?: (value: string) => string) => string[][]} */
const toOptions = (values, format = String) => values.map((value) => [value, format(value)]);
const sortedBanks = metadata.banks.toSorted((a, b) => formatBank(a).localeCompare(formatBank(b)));

function fillSelect(name, options, selected = state[name]) {
  const select = getControl(name),
    signature = JSON.stringify(options);
  if (!select) return;
  // Replacing equal options would close the list under a keyboard user.
  if (select.dataset.options !== signature)
    select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  select.dataset.options = signature;
  select.value = selected ?? options[0]?.[0];
}

function renderChips() {
  const container = document.getElementById("chips");
  container?.replaceChildren(
    ...state.compared.map((bank, index) => {
      const chip = createElement("button", "chip", `${formatBank(bank)} ×`);
      chip.style.borderLeftColor = getBankColor(bank);
      chip.ariaLabel = `Remove ${bank}`;
      chip.onclick = () => {
        updateState({ compared: state.compared.toSpliced(index, 1) });
        const chips = container.querySelectorAll("button");
        (chips[Math.min(index, chips.length - 1)] ?? getControl("added")).focus();
      };
      return chip;
    }),
  );
}

export function renderControls() {
  const series = buildSeries(),
    months = series.filter((row) => row.value !== null).map((row) => row.month);
  const themes = toOptions(listThemes(), formatName);
  fillSelect("bank", toOptions(sortedBanks, formatBank));
  fillSelect(
    "added",
    toOptions(
      sortedBanks.filter((bank) => !listShownBanks().includes(bank)),
      formatBank,
    ),
    null,
  );
  fillSelect(
    "measure",
    toOptions(metadata.measures, (measure) => MEASURES[measure].title),
  );
  fillSelect("theme", state.measure === "attention" ? themes : [["", "All"], ...themes]);
  fillSelect("label", [["", "All"], ...toOptions(metadata.labels, formatLabel)]);
  fillSelect("kind", [["", "All"], ...toOptions(listKinds(), formatName)]);
  fillSelect("month", toOptions(months.reverse(), formatMonth), resolveMonth(series)?.month);
  fillSelect("scope", toOptions(metadata.scopes));
  fillSelect(
    "topic",
    selectRows("map", { scope: state.scope }).map((row) => [
      row.topic,
      `${row.topic}: ${row.name}${row.stability === null ? "" : ` (stability ${row.stability.toFixed(2)})`}`,
    ]),
  );
  getControl("relevance").value = state.relevance;
  if (getControl("centred")) getControl("centred").checked = Boolean(state.centred);
  document.getElementById("compare-problem")?.replaceChildren();
  const hasRegression = selectRows("regression", { bank: state.bank }).length > 0;
  document.getElementById("regression-results")?.toggleAttribute("hidden", !hasRegression);
  document.getElementById("no-regression")?.toggleAttribute("hidden", hasRegression);
  renderPeriod();
  for (const name of ["scope", "bank"]) {
    for (const paragraph of selectElements(`[data-${name}]`))
      paragraph.hidden = paragraph.dataset[name] !== state[name];
  }
  renderChips();
}

export function bindControls() {
  for (const control of selectElements("[data-control]")) {
    control.onchange = () =>
      updateState({
        [control.dataset.control]:
          control.type === "checkbox" && !control.checked ? "" : control.value,
      });
  }
  getControl("relevance").oninput = () =>
    updateState({ relevance: getControl("relevance").value }, true);
  bindPeriod();
  document.getElementById("add-bank")?.addEventListener("click", () => {
    if (state.compared.length < MAX_COMPARED)
      updateState({ compared: [...state.compared, getControl("added").value] });
    else
      document.getElementById("compare-problem").textContent =
        `At most ${MAX_COMPARED} banks can be added. Remove one first.`;
  });
  for (const button of selectElements("[data-years]")) {
    button.onclick = () => {
      const last = toMonthNumber(documentsByBank.get(state.bank).at(-1).month),
        years = Number(button.dataset.years);
      updateState({ from: years ? toMonth(last - 12 * years + 1) : "", to: "" });
    };
  }
  // The fragment holds the state, so a link to a section only scrolls.
  for (const link of document.querySelector("nav").querySelectorAll("a")) {
    link.onclick = (event) => {
      event.preventDefault();
      document.querySelector(link.hash).scrollIntoView();
    };
  }
  const isWide = matchMedia("(min-width: 60rem)").matches;
  for (const element of selectElements(".open-if-wide")) element.toggleAttribute("open", isWide);
}
