// Drawing of each figure as a chart, a table or cards, and its download as CSV.
import { charts, config } from "data";
import { bindPointer } from "pointer";
import { createElement, describeView, formatName } from "text";
import { VIEWS } from "views";

const EMBEDDING = { config, actions: false, tooltip: () => {}, renderer: "svg", logLevel: 1 }; // errors only
const vegaViews = new Map(),
  signatures = new Map();

const listColumns = (rows) => [...new Set(rows.flatMap(Object.keys))];
const formatCell = (value) =>
  typeof value === "number" && !Number.isInteger(value) ? value.toFixed(3) : String(value ?? "");

function buildTable(rows, columns) {
  const buildCell = (tag, column, text) =>
    createElement(tag, rows.some((row) => typeof row[column] === "number") ? "number" : "", text);
  const table = createElement(
    "table",
    "",
    createElement(
      "tr",
      "",
      ...columns.map((column) =>
        buildCell("th", column, column === "auc" ? "AUC" : formatName(column)),
      ),
    ),
    ...rows.map((row) =>
      createElement(
        "tr",
        "",
        ...columns.map((column) => buildCell("td", column, formatCell(row[column]))),
      ),
    ),
  );
  return Object.assign(createElement("div", "scrollable", table), { tabIndex: 0 });
}

async function plotChart(name, container, rows, parameters) {
  const chart = charts[name],
    width = container.clientWidth,
    values = structuredClone(rows);
  const spec = structuredClone(chart.spec ?? charts[chart.like].spec);
  Object.assign(spec.encoding ?? {}, structuredClone(chart.encoding));
  if (spec.marks)
    Object.assign(spec, { width, data: [{ name: "rows", values }] }); // Vega, not Vega-Lite
  else if (!spec.vconcat) {
    const params = Object.entries({ ...parameters, isNarrow: width < 600 }).map(([key, value]) => ({
      name: key,
      value,
    }));
    Object.assign(spec, {
      width,
      data: { values },
      params,
      autosize: { type: "fit-x", contains: "padding" },
    });
  }
  VIEWS[name].editSpec?.(spec, rows, width);
  const { view } = await vegaEmbed(container, spec, EMBEDDING);
  // Thousands of marks are no use to a screen reader, which gets the title and the CSV.
  container.querySelector("svg").setAttribute("aria-hidden", "true");
  Object.assign(container, { role: "img", ariaLabel: chart.title });
  container.classList.toggle("scrollable", spec.width > width);
  if (spec.width > width) container.tabIndex = 0;
  else container.removeAttribute("tabindex");
  bindPointer(view, VIEWS[name].select);
  vegaViews.set(name, view);
}

export async function drawFigure(figure) {
  const name = figure.id,
    view = VIEWS[name],
    container = figure.querySelector(".drawing");
  const rows = view.getRows(),
    parameters = view.getParameters?.(rows),
    subtitle = describeView(view.controls);
  const signature = JSON.stringify([
    container.clientWidth,
    rows,
    parameters,
    subtitle,
    view.describe?.(),
  ]);
  if (signatures.get(name) === signature || container.clientWidth < 100) return;
  signatures.set(name, signature);
  figure.querySelector(".subtitle").textContent = subtitle;
  if (view.describe) figure.querySelector(".description").textContent = view.describe();
  vegaViews.get(name)?.finalize();
  vegaViews.delete(name);
  Object.assign(container, { role: null, ariaLabel: null });
  container.style.minHeight = `${container.clientHeight}px`; // so that the page does not jump meanwhile
  if (!rows.length)
    container.replaceChildren(
      createElement("p", "note", view.emptyText ?? "Nothing for these choices."),
    );
  else if (view.build) container.replaceChildren(...view.build(rows));
  else if (charts[name].columns)
    container.replaceChildren(
      buildTable(
        rows,
        charts[name].columns.length
          ? charts[name].columns
          : listColumns(rows).filter((column) => column !== "bank"),
      ),
    );
  else await plotChart(name, container, rows, parameters);
  container.style.minHeight = "";
}

export function formatCsv(name) {
  // A leading quote keeps a spreadsheet from running a title as a formula.
  const formatField = (value) =>
    typeof value === "string"
      ? `"${value.replace(/^(?![-+][\d.]+\**$)(\s*[=+\-@]|[\t\r])/, "'$&").replaceAll('"', '""')}"`
      : (value ?? "");
  const rows = VIEWS[name].getRows(),
    columns = listColumns(rows);
  const lines = [columns, ...rows.map((row) => columns.map((column) => row[column]))].map((line) =>
    line.map(formatField).join(","),
  );
  return lines.join("\r\n");
}

export function downloadRows(name) {
  const file = new Blob(["\ufeff", formatCsv(name)], { type: "text/csv" });
  const stem = `${name} ${describeView(VIEWS[name].controls)}`
    .toLowerCase()
    .match(/[\p{L}\d.]+/gu)
    .join("-")
    .slice(0, 150);
  Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(file),
    download: `${stem}.csv`,
  }).click();
}
