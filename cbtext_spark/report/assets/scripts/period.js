// The From and To fields. They are text, since a month field reports "0002" while 2023 is typed.
import { state, updateState } from "state";
import { formatMonth } from "text";

const FIELDS = ["from", "to"];
const MONTH_NAMES = Array.from({ length: 12 }, (_, index) =>
  new Date(2000, index).toLocaleDateString("en", { month: "long" }).toLowerCase(),
);
const getField = (name) =>
  /** @type {HTMLInputElement} */ (document.getElementById(`choose-${name}`));

/** Return `text` as YYYY-MM, "" if it is blank, or null. A year alone gets `defaultMonth`. */
function parseMonth(text, defaultMonth) {
  const words = text.toLowerCase().match(/\p{L}+|\d+/gu) ?? [];
  if (!words.length) return "";
  const year = words.find((word) => /^[12]\d{3}$/.test(word));
  const [word = defaultMonth, ...others] = words.filter((other) => other !== year);
  const month =
    Number(word) || 1 + MONTH_NAMES.findIndex((name) => word?.length > 2 && name.startsWith(word));
  const isValid = year && !others.length && month >= 1 && month <= 12;
  return isValid ? `${year}-${String(month).padStart(2, "0")}` : null;
}

function showProblem() {
  const invalid = FIELDS.map(getField).find((field) => field.ariaInvalid);
  document.getElementById("period-problem").textContent = invalid
    ? `“${invalid.value}” is not a month. Write it as January 2021 or 2021-01.`
    : state.to && state.from > state.to
      ? "From is after To."
      : "";
}

export function renderPeriod(includesFocused = false) {
  for (const name of FIELDS) {
    const field = getField(name);
    if (field === document.activeElement && !includesFocused) continue;
    field.value = state[name] && formatMonth(state[name]);
    field.ariaInvalid = null;
  }
  showProblem();
}

export function bindPeriod() {
  for (const name of FIELDS) {
    const field = getField(name);
    // While typing, "2021" or "2021-1" may be unfinished, so they apply only on Enter or Tab.
    field.oninput = () => {
      const month = /\d{4}(\D\d\d)?$/.test(field.value) && parseMonth(field.value);
      field.ariaInvalid = null;
      if (month) updateState({ [name]: month });
    };
    field.onchange = () => {
      const month = parseMonth(field.value, name === "from" ? "1" : "12");
      field.ariaInvalid = month === null ? "true" : null;
      if (month === null) showProblem();
      else updateState({ [name]: month });
    };
  }
  addEventListener("hashchange", () => setTimeout(renderPeriod, 0, true));
}
