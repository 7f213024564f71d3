// Names and numbers in plain words, and elements that hold them as text.
import { metadata } from "data";
import { state } from "state";

/** @type {Record<string, {title: string, scale: string}>} */
export const MEASURES = {
  stance: { title: "Stance", scale: "from −1, dovish, to +1, hawkish" },
  tone: { title: "Tone", scale: "from −1, all negative words, to +1, all positive" },
  score: {
    title: `Score by ${metadata.lexicon}`,
    scale: "by the lexicon or classifier that drives the index",
  },
  attention: {
    title: "Attention",
    scale: "the mean over documents of their share of sentences on the theme",
  },
  forward_looking: {
    title: "Forward-looking",
    scale: "the mean over documents of their share of sentences about the future",
  },
  uncertainty: {
    title: "Uncertainty",
    scale: "the mean over documents of their share of sentences that express doubt",
  },
  ...Object.fromEntries(
    metadata.classShares.map((name) => [
      name,
      {
        title: `Share of ${name}`,
        scale:
          "the mean over documents of their share of sentences in that class, with no correction for the classifier's errors",
      },
    ]),
  ),
};

/** Strings are appended as text nodes, so nothing from the corpus is parsed as markup. */
export function createElement(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), className ? { className } : {});
  element.append(...children);
  return element;
}

export const formatName = (name) => (name[0].toUpperCase() + name.slice(1)).replaceAll("_", " ");
/** Return a bank's name in a list, where typing "Fed" must find the Board and no Reserve Bank. */
export const formatBank = (bank) =>
  bank
    .replace("Board of Governors of the Federal Reserve System", "Fed (Board of Governors)")
    .replace(/^Federal Reserve Bank of (.*)/, "$1 Fed");
export const formatLabel = (label) =>
  new Map(Object.entries(metadata.labelTitles)).get(label) ?? label;
export const formatCount = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const formatSigned = (value, digits = 2) =>
  value
    .toLocaleString("en", {
      signDisplay: "exceptZero",
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
    })
    .replace("-", "−");
export const formatMonth = (month) =>
  new Date(month).toLocaleDateString("en", { month: "long", year: "numeric", timeZone: "UTC" });
export const formatDay = (date) =>
  new Date(date).toLocaleDateString("en-GB", { dateStyle: "long", timeZone: "UTC" });

/** Return the values of the named controls, as a chart's subtitle and its file's name. */
export function describeView(controls) {
  const parts = {
    bank: state.bank,
    measure: MEASURES[state.measure].title,
    theme: state.theme && `sentences on ${formatName(state.theme).toLowerCase()}`,
    label: state.label && `documents on ${formatLabel(state.label).toLowerCase()}`,
    kind: state.kind && `${formatName(state.kind).toLowerCase()} only`,
    period: (state.from || state.to) && `${state.from || "start"} to ${state.to || "latest"}`,
    years:
      (state.from || state.to) &&
      `whole years ${state.from.slice(0, 4) || "start"} to ${state.to.slice(0, 4) || "latest"}`,
    centred: state.centred && "less each bank's mean",
    scope: metadata.scopes.length > 1 && `model of ${state.scope}`,
    topic: `topic ${state.topic}`,
    relevance: `relevance ${state.relevance}`,
  };
  return controls
    .map((control) => parts[control])
    .filter(Boolean)
    .join(" · ");
}
