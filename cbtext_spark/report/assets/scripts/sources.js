// The years in which a bank's mix of documents changes, which moves every measure with it.
import { listDistinct } from "data";
import { state } from "state";
import { selectDocuments, sumValues } from "statistics";

const MIN_DOCUMENTS = 8, // in each of two years
  MIN_SHIFT = 0.35; // the share of documents that would have to change their kind

const countKind = (rows, kind) => rows.filter((row) => row.kind === kind).length;

/** Return each such `year`, with the kind whose count changed most as `text`. */
function listSourceChanges() {
  const years = [...Map.groupBy(selectDocuments(state.bank), (row) => row.year)].filter(
    ([, rows]) => rows.length >= MIN_DOCUMENTS,
  );
  return years.slice(1).flatMap(([year, rows], index) => {
    const [previousYear, previous] = years[index];
    const counts = listDistinct([...previous, ...rows], "kind")
      .map((kind) => ({ kind, before: countKind(previous, kind), after: countKind(rows, kind) }))
      .sort((a, b) => Math.abs(b.after - b.before) - Math.abs(a.after - a.before));
    const shifts = counts.map(({ before, after }) =>
      Math.abs(after / rows.length - before / previous.length),
    );
    const { kind, before, after } = counts[0];
    const text = `${kind.replaceAll("_", " ")}: ${before} in ${previousYear}, ${after} in ${year}`;
    return sumValues(shifts) / 2 >= MIN_SHIFT ? [{ year, text }] : [];
  });
}

export function describeSourceChanges() {
  const changes = listSourceChanges().map((change) => change.text);
  return changes.length
    ? `A dashed line marks a change in the mix of documents (${changes.join("; ")}). Choose one kind to compare like with like.`
    : "";
}

/** Add a dashed line for each change to a layered `spec`, whose x is a year or, if `isDated`, a date. */
export function markSourceChanges(spec, isDated = false) {
  const values = listSourceChanges().map(({ year }) => ({
    start: isDated ? Date.UTC(year, 0) : year - 0.5,
  }));
  if (values.length)
    spec.layer.push({
      name: "sources",
      data: { values },
      mark: { type: "rule", color: "#1d1f23", strokeDash: [5, 3], strokeWidth: 1.5 },
      encoding: { x: { field: "start", type: isDated ? "temporal" : "quantitative" } },
    });
}
