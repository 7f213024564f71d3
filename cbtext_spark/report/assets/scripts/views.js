// For each figure: the controls that it obeys, its rows, and its changes to the chart's spec.
import { metadata, selectRows, tables } from "data";
import { buildMonthPanel, listMonthDocuments } from "month";
import { getBankColor, listShownBanks, state, updateState } from "state";
import {
  buildSeries,
  computeInterval,
  isInPeriod,
  isPublishedSeries,
  isYearInPeriod,
  resolveMonth,
  selectDocuments,
  summarizeGroups,
  summarizeValues,
  sumValues,
  toMonth,
  toMonthNumber,
} from "statistics";
import { formatLabel, formatName, MEASURES } from "text";

const DOCUMENTS = ["label", "kind", "period"],
  SERIES = ["measure", "theme", ...DOCUMENTS];
const MIN_SPEAKER_DOCUMENTS = 3,
  MAX_SPEAKERS = 30,
  TERM_COUNT = 15,
  CLOUD_WORDS = 50,
  MIN_AXIS_MONTHS = 12;

const selectYears = (name) =>
  selectRows(name, { bank: state.bank }).filter((row) => isYearInPeriod(row.year));
const viewTable = (name, control) => ({
  controls: [control],
  getRows: () => selectRows(name, { [control]: state[control] }),
});
const getMeasureTitle = () => MEASURES[state.measure].title;
/** @type {(rows: any[], key: string, column: string) => Record<string, any>[]} */
const sumBy = (rows, key, column) =>
  [...Map.groupBy(rows, (row) => row[key])].map(([name, group]) => ({
    [key]: name,
    [column]: sumValues(group.map((row) => row[column])),
  }));

/** Give the charts by month one time axis, which is at least a year long. */
function setTimeDomain(spec, rows = buildSeries()) {
  const numbers = rows.map((row) => toMonthNumber(row.month)),
    [first, last] = [Math.min(...numbers), Math.max(...numbers)];
  const margin = Math.max(Math.ceil((MIN_AXIS_MONTHS - (last - first)) / 2), 1);
  if (rows.length)
    spec.encoding.x.scale.domain = [first - margin, last + margin].map((number) =>
      Date.parse(toMonth(number)),
    );
}

function listThemeYears(measure) {
  const rows = selectDocuments();
  return metadata.themes.flatMap((theme) =>
    summarizeGroups(rows, "year", measure, theme).map((row) => ({
      name: formatName(theme),
      ...row,
    })),
  );
}

function listFrequentTerms(isPhrase, limit) {
  const isSelected = ({ period }) => [0, 1, 2, 3, 4].some((age) => isYearInPeriod(period + age));
  const rows = selectRows("frequencies", { bank: state.bank, phrase: isPhrase }).filter(isSelected);
  return sumBy(rows, "term", "count")
    .sort((a, b) => b.count - a.count)
    .slice(0, limit)
    .map((row, n) => ({ rank: n + 1, ...row }));
}

export const VIEWS = {
  index: {
    controls: ["bank", ...SERIES],
    getRows: buildSeries,
    getParameters: (rows) => ({ month: resolveMonth(rows)?.month ?? null }),
    describe: () =>
      `${getMeasureTitle()} is ${MEASURES[state.measure].scale}. The blue line is ${isPublishedSeries() ? "the trend by a Kalman filter" : "the mean of the last twelve months"}, with its 95% band.`,
    editSpec(spec, rows) {
      setTimeDomain(spec, rows);
      spec.layer.find((layer) => layer.name === "band").encoding.y.title = getMeasureTitle();
      const drag =
        "[pointerdown[event.pointerType === 'mouse'], window:pointerup] > window:pointermove";
      spec.layer.find((layer) => layer.name === "points").params = [
        {
          name: "zoom",
          select: { type: "interval", encodings: ["x"], on: drag, zoom: false, translate: false },
        },
      ];
    },
    select: (row) => updateState({ month: row.month }),
  },
  rate: {
    controls: ["bank", "period"],
    getRows: () => selectRows("rate", { bank: state.bank }).filter((row) => isInPeriod(row.month)),
    getParameters: () => ({
      extent: buildSeries()
        .map((row) => row.month)
        .join(),
    }),
    editSpec: (spec) => setTimeDomain(spec),
  },
  documents: { controls: ["bank", ...SERIES], getRows: listMonthDocuments, build: buildMonthPanel },
  labels: {
    controls: ["bank", ...SERIES],
    getRows: () =>
      sumBy(listMonthDocuments(), "label", "contribution").map((row) => ({
        ...row,
        label: formatLabel(row.label),
      })),
  },
  compare: {
    controls: SERIES,
    getRows: () =>
      listShownBanks().flatMap((bank) => {
        const rows = buildSeries(bank),
          hasTrend = rows.some((row) => row.trend !== null);
        const mean = state.levels
          ? 0
          : summarizeValues(rows.map((row) => row.value).filter((value) => value !== null)).value;
        return rows.map(({ month, value, trend }) => {
          const shown = hasTrend ? trend : value;
          return { bank, month, value: shown === null ? null : shown - mean };
        });
      }),
    getParameters: () => ({ colors: listShownBanks().map(getBankColor) }),
    editSpec(spec, rows) {
      setTimeDomain(spec, rows);
      spec.encoding.y.title = `${getMeasureTitle()}${state.levels ? "" : ", against the bank's own mean"}`;
      spec.encoding.color.scale = {
        domain: listShownBanks(),
        range: listShownBanks().map(getBankColor),
      };
    },
  },
  overview: {
    controls: SERIES,
    getRows: () =>
      metadata.banks.flatMap((name) =>
        summarizeGroups(selectDocuments(name), "year").map((row) => ({ name, ...row })),
      ),
    editSpec: (spec) =>
      Object.assign(
        spec.encoding.color,
        { title: getMeasureTitle() },
        metadata.ranges[state.measure][0] === 0 && { scale: { scheme: "blues" } },
      ),
    select: (row) => updateState({ bank: row.name }),
  },
  attention: { controls: ["bank", ...DOCUMENTS], getRows: () => listThemeYears("attention") },
  stances: { controls: ["bank", ...DOCUMENTS], getRows: () => listThemeYears("stance") },
  shares: {
    controls: ["bank", ...DOCUMENTS],
    getParameters: () => ({ groups: metadata.groups }),
    getRows: () =>
      [...Map.groupBy(selectDocuments(), (row) => row.year)].flatMap(([year, rows]) =>
        [...Map.groupBy(rows, (row) => row.label)].map(([label, group]) => ({
          year,
          label: formatLabel(label),
          share: group.length / rows.length,
          ...metadata.labelStyles[metadata.labels.indexOf(label)],
        })),
      ),
  },
  speakers: {
    controls: ["bank", ...SERIES],
    getRows: () =>
      summarizeGroups(
        selectDocuments().filter((row) => row.speaker),
        "speaker",
      )
        .filter((row) => row.documents >= MIN_SPEAKER_DOCUMENTS)
        .sort((a, b) => b.documents - a.documents)
        .slice(0, MAX_SPEAKERS)
        .sort((a, b) => b.value - a.value)
        .map((row) => ({ ...row, ...computeInterval(row.value, row.error) })),
    editSpec: (spec) =>
      Object.assign(spec.layer[1].encoding.x, {
        title: `${getMeasureTitle()}, with its 95% interval`,
      }),
  },
  cloud: { controls: ["bank", "period"], getRows: () => listFrequentTerms(false, CLOUD_WORDS) },
  words: { controls: ["bank", "period"], getRows: () => listFrequentTerms(false, TERM_COUNT) },
  phrases: { controls: ["bank", "period"], getRows: () => listFrequentTerms(true, TERM_COUNT) },
  map: {
    ...viewTable("map", "scope"),
    getParameters: () => ({ topic: Number(state.topic) }),
    select: (row) => updateState({ topic: String(row.topic) }),
  },
  terms: {
    controls: ["scope", "topic", "relevance"],
    getRows: () =>
      selectRows("terms", { scope: state.scope, topic: Number(state.topic) })
        .map(({ term, weight, overall }) => ({
          term,
          weight,
          overall,
          relevance: Math.log(weight) - (1 - state.relevance) * Math.log(overall),
        }))
        .sort((a, b) => b.relevance - a.relevance)
        .slice(0, TERM_COUNT)
        .map((row, n) => ({ rank: n + 1, ...row })),
  },
  typical: {
    controls: ["scope", "topic"],
    getRows: () => selectRows("typical", { scope: state.scope, topic: Number(state.topic) }),
  },
  topic_years: {
    controls: ["bank", "kind", "period"],
    getRows() {
      const topics = selectRows("map", {
        scope: metadata.scopes.includes(state.bank) ? state.bank : metadata.scopes[0],
      });
      const rows = selectYears("topic_years").filter((row) => [row.kind, ""].includes(state.kind));
      return [...Map.groupBy(rows, (row) => row.year)]
        .flatMap(([year, group]) => {
          const total = sumValues(group.map((row) => row.total));
          return sumBy(group, "topic", "total").map((row) => ({
            year,
            topic: row.topic,
            name: `${row.topic}: ${topics[row.topic].name}`,
            value: row.total / total,
          }));
        })
        .sort((a, b) => a.topic - b.topic);
    },
    select: (row) => updateState({ topic: String(row.topic) }),
  },
  ...Object.fromEntries(
    ["coherence", "perplexity", "priors", "zipf"].map((name) => [name, viewTable(name, "scope")]),
  ),
  ...Object.fromEntries(
    ["regression", "effects", "entities"].map((name) => [name, viewTable(name, "bank")]),
  ),
  curve: {
    ...viewTable("curve", "bank"),
    editSpec(spec, _rows, width) {
      spec.vconcat = selectRows("curve_specs", { bank: state.bank }).map((row) =>
        structuredClone(row.spec),
      );
      for (const panel of spec.vconcat.flatMap((chart) => chart.vconcat)) panel.width = width - 140;
    },
  },
  revisions: {
    controls: ["bank", "period"],
    getRows: () =>
      selectRows("revisions", { bank: state.bank }).filter((row) => isInPeriod(row.month)),
  },
  ...Object.fromEntries(
    ["readability", "classes"].map((name) => [
      name,
      { controls: ["bank", "period"], getRows: () => selectYears(name) },
    ]),
  ),
  coverage: {
    controls: DOCUMENTS,
    getRows: () =>
      metadata.banks.flatMap((name) =>
        [...Map.groupBy(selectDocuments(name), (row) => row.year)].map(([year, rows]) => ({
          name,
          year,
          value: rows.length,
        })),
      ),
    select: (row) => updateState({ bank: row.name }),
  },
  ...Object.fromEntries(
    ["rejections", "classifiers"].map((name) => [
      name,
      { controls: [], getRows: () => tables[name] },
    ]),
  ),
};
