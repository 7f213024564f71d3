// The values of the controls, which the URL's fragment keeps.
import { documentsByBank, listDistinct, metadata, selectRows } from "data";

export const MAX_COMPARED = 5;
export const BANK_COLORS = [
  "#0072B2",
  "#D55E00",
  "#009E73",
  "#CC79A7",
  "#E69F00",
  "#56B4E9",
  "#332288",
  "#666666",
];
const MONTH = /^\d{4}-(0[1-9]|1[0-2])$/;
const DEFAULTS = {
  bank: metadata.bank,
  compared: [],
  colors: [],
  measure: metadata.measures[0],
  theme: "",
  label: "",
  kind: "",
  from: "",
  to: "",
  month: "",
  centred: "",
  scope: "",
  topic: "0",
  relevance: "0.6",
};
const listeners = [];
export const state = {};

export const listKinds = () => listDistinct(documentsByBank.get(state.bank), "kind").sort();
/** Return the themes of the measure; a lexicon's or classifier's has values for whole documents only. */
export const listThemes = () =>
  ["score", ...metadata.classShares].includes(state.measure) ? [] : metadata.themes;
export const listShownBanks = () => [state.bank, ...state.compared];
export const getBankColor = (bank) => BANK_COLORS[state.colors.indexOf(bank)];
export const addListener = (listener) => listeners.push(listener);

/** Replace each invalid value, as from an edited URL or another bank, with its default. */
function normalizeState() {
  const requireOneOf = (name, values, fallback = DEFAULTS[name]) => {
    if (!values.includes(state[name])) state[name] = fallback;
  };
  requireOneOf("bank", metadata.banks);
  requireOneOf("measure", metadata.measures);
  requireOneOf("kind", listKinds());
  requireOneOf("label", metadata.labels);
  requireOneOf("theme", listThemes(), state.measure === "attention" ? metadata.themes[0] : "");
  requireOneOf(
    "scope",
    metadata.scopes,
    metadata.scopes.includes(state.bank) ? state.bank : metadata.scopes[0],
  );
  requireOneOf(
    "topic",
    selectRows("map", { scope: state.scope }).map((row) => String(row.topic)),
  );
  if (!(state.relevance >= 0 && state.relevance <= 1)) state.relevance = DEFAULTS.relevance;
  for (const name of ["from", "to", "month"]) if (!MONTH.test(state[name])) state[name] = "";
  state.compared = [...new Set(state.compared)]
    .filter((bank) => bank !== state.bank && documentsByBank.has(bank))
    .slice(0, MAX_COMPARED);
  // A bank keeps its color until a ninth bank needs one.
  state.colors = state.colors.slice(0, BANK_COLORS.length);
  for (const bank of listShownBanks().filter((shown) => !state.colors.includes(shown))) {
    const isFull = state.colors.length === BANK_COLORS.length;
    state.colors[
      isFull
        ? state.colors.findIndex((other) => !listShownBanks().includes(other))
        : state.colors.length
    ] = bank;
  }
}

/** Apply `changes`. Each is a step in the browser's history, unless it `replacesStep`. */
export function updateState(changes, replacesStep = false) {
  if ("bank" in changes && changes.bank !== state.bank) {
    const compared = state.compared.map((bank) => (bank === changes.bank ? state.bank : bank));
    Object.assign(state, { month: "", scope: "", compared });
  }
  Object.assign(state, changes);
  normalizeState();
  const pairs = Object.entries(state).filter(([name, value]) => value !== DEFAULTS[name]);
  const parameters = new URLSearchParams(
    pairs.flatMap(([name, value]) => [value].flat().map((item) => [name, item])),
  );
  if (replacesStep) history.replaceState(null, "", `#${parameters}`);
  else if (location.hash !== `#${parameters}`) history.pushState(null, "", `#${parameters}`);
  for (const listener of listeners) listener();
}

export function loadState() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  for (const [name, fallback] of Object.entries(DEFAULTS)) {
    state[name] = Array.isArray(fallback)
      ? parameters.getAll(name)
      : (parameters.get(name) ?? fallback);
  }
  updateState({}, true);
}
