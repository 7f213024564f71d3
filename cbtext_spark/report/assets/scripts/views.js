// For each figure: the controls that it obeys, its rows, and its changes to the chart's spec.
import { joinDocuments, metadata, selectRows, tables } from "data";
import { fadeThinCells, layerCells } from "heatmap";
import { buildMonthPanel, listMonthDocuments } from "month";
import { describeSourceChanges, markSourceChanges } from "sources";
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
  MIN_CELL_DOCUMENTS = 3,
  MIN_CELL_SENTENCES = 20,
  TERM_COUNT = 15,
  CLOUD_WORDS = 50,
  MIN_AXIS_MONTHS = 12;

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
  const years = Map.groupBy(selectDocuments(), (row) => row.year);
  return metadata.themes.flatMap((theme) =>
    summarizeGroups([...years.values()].flat(), "year", measure, theme).map((row) => ({
      name: formatName(theme),
      ...row,
      sentences: sumValues(years.get(row.year).map((one) => one.themes.get(theme)?.sentences ?? 0)),
    })),
  );
}

/** Return the mean of `column` in the table `name` over the selected documents, by `key` and year. */
function averageByYear(name, column, key) {
  return [...Map.groupBy(joinDocuments(name, selectDocuments()), (row) => row[key])].flatMap(
    ([group, rows]) =>
      summarizeGroups(rows, "year", column, "").map((row) => ({
        ...(key && { [key]: group }),
        ...row,
      })),
  );
}

/** Return the topics of the model that scored the bank's documents. */
const listBankTopics = () =>
  selectRows("map", {
    scope: metadata.scopes.includes(state.bank) ? state.bank : metadata.scopes[0],
  });

function listTopicYears(topics) {
  const years = Map.groupBy(
    selectDocuments().filter((row) => row.shares),
    (row) => row.year,
  );
  return topics.flatMap(({ topic, name }) =>
    [...years].map(([year, rows]) => ({
      year,
      topic,
      name: `${topic}: ${name}`,
      value: sumValues(rows.map((row) => row.shares[topic])) / rows.length / 1000,
      documents: rows.length,
    })),
  );
}

function listFrequentTerms(isPhrase, limit) {
  const rows = selectRows("frequencies", { bank: state.bank, phrase: isPhrase });
  return sumBy(
    rows.filter((row) => isYearInPeriod(row.year)),
    "term",
    "count",
  )
    .sort((a, b) => b.count - a.count)
    .slice(0, limit)
    .map((row, n) => ({ rank: n + 1, ...row }));
}

/** Return the view of one bank's chart by year. `thin` has the arguments of `fadeThinCells`. */
const viewYears = (getRows, thin = null) => ({
  controls: ["bank", ...DOCUMENTS],
  getRows,
  describe: describeSourceChanges,
  editSpec(spec, rows) {
    layerCells(spec, rows);
    if (thin) fadeThinCells(spec, thin[0], thin[1]);
    markSourceChanges(spec);
  },
});

export const VIEWS = {
  index: {
    controls: ["bank", ...SERIES],
    getRows: buildSeries,
    getParameters: (rows) => ({ month: resolveMonth(rows)?.month ?? null }),
    describe: () =>
      `${getMeasureTitle()} is ${MEASURES[state.measure].scale}. The blue line is ${isPublishedSeries() ? "the trend by a Kalman filter" : "the mean of the last twelve months"}, with its 95% band. ${describeSourceChanges()}`,
    editSpec(spec, rows) {
      setTimeDomain(spec, rows);
      spec.layer.find((layer) => layer.name === "band").encoding.y.title = getMeasureTitle();
      markSourceChanges(spec, true);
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
    controls: [...SERIES, "centred"],
    describe: () =>
      state.centred
        ? "Each bank's own mean over the period is taken out, so a higher line does not mean a higher level."
        : "",
    getRows: () =>
      listShownBanks().flatMap((bank) => {
        const rows = buildSeries(bank),
          hasTrend = rows.some((row) => row.trend !== null);
        const mean = state.centred
          ? summarizeValues(rows.map((row) => row.value).filter((value) => value !== null)).value
          : 0;
        return rows.map(({ month, value, trend }) => {
          const shown = hasTrend ? trend : value;
          return { bank, month, value: shown === null ? null : shown - mean };
        });
      }),
    getParameters: () => ({ colors: listShownBanks().map(getBankColor) }),
    editSpec(spec, rows) {
      setTimeDomain(spec, rows);
      spec.encoding.y.title = `${getMeasureTitle()}${state.centred ? ", less the bank's own mean" : ""}`;
      spec.encoding.tooltip.at(-1).title = spec.encoding.y.title;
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
    editSpec(spec, rows) {
      Object.assign(
        spec.encoding.color,
        { title: getMeasureTitle() },
        metadata.ranges[state.measure][0] === 0 && { scale: { scheme: "blues" } },
      );
      layerCells(spec, rows);
      fadeThinCells(spec, "documents", MIN_CELL_DOCUMENTS);
    },
    select: (row) => updateState({ bank: row.name }),
  },
  attention: viewYears(() => listThemeYears("attention"), ["documents", MIN_CELL_DOCUMENTS]),
  stances: viewYears(() => listThemeYears("stance"), ["sentences", MIN_CELL_SENTENCES]),
  shares: {
    ...viewYears(),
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
        .sort((a, b) => b.value - a.value)
        .map((row) => ({ ...row, ...computeInterval(row.value, row.error) })),
    editSpec: (spec) =>
      Object.assign(spec.layer[1].encoding.x, {
        title: `${getMeasureTitle()}, with its 95% interval`,
      }),
  },
  cloud: { controls: ["bank", "years"], getRows: () => listFrequentTerms(false, CLOUD_WORDS) },
  words: { controls: ["bank", "years"], getRows: () => listFrequentTerms(false, TERM_COUNT) },
  phrases: { controls: ["bank", "years"], getRows: () => listFrequentTerms(true, TERM_COUNT) },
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
    ...viewYears(() => listTopicYears(listBankTopics()), ["documents", MIN_CELL_DOCUMENTS]),
    select: (row) => updateState({ topic: String(row.topic) }),
  },
  topic_line: {
    controls: ["bank", "topic", ...DOCUMENTS],
    getRows: () =>
      listTopicYears(
        listBankTopics().filter(
          (row) => row.scope === state.scope && row.topic === Number(state.topic),
        ),
      ),
  },
  kinds: {
    controls: ["bank", "label", "period"],
    getRows: () =>
      [...Map.groupBy(selectDocuments(state.bank, isInPeriod, ""), (row) => row.year)].flatMap(
        ([year, rows]) =>
          [...Map.groupBy(rows, (row) => row.kind)].map(([kind, group]) => ({
            year,
            kind,
            documents: group.length,
          })),
      ),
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
  readability: {
    controls: ["bank", ...DOCUMENTS],
    getRows: () => averageByYear("readability", "flesch_kincaid"),
  },
  classes: {
    controls: ["bank", ...DOCUMENTS],
    getRows: () => averageByYear("classes", "net_score", "model"),
  },
  sections: {
    controls: ["bank", ...DOCUMENTS],
    getRows: () => averageByYear("sections", "stance", "section"),
    emptyText: "These choices include no press conference or interview.",
  },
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
    editSpec: layerCells,
    select: (row) => updateState({ bank: row.name }),
  },
  ...Object.fromEntries(
    ["rejections", "classifiers"].map((name) => [
      name,
      { controls: [], getRows: () => tables[name] },
    ]),
  ),
};
