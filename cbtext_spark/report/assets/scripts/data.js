// The embedded tables, as arrays of row objects.
const bytes = Uint8Array.from(atob(document.getElementById("payload").textContent), (c) =>
  c.charCodeAt(0),
);
const payload = await new Response(
  new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")),
).json();

export const { charts, config, metadata } = payload.header;
export const tables = {};
for (const [name, table] of Object.entries(payload.tables)) {
  const columns = Object.entries(table);
  tables[name] = columns[0][1].map((_, index) => {
    const row = {};
    for (const [column, values] of columns) row[column] = values[index];
    return row;
  });
}

export const documents = tables.documents;
for (const row of documents) {
  Object.assign(row, {
    month: row.date.slice(0, 7),
    year: Number(row.date.slice(0, 4)),
    themes: new Map(),
    quotes: {},
  });
}
for (const row of tables.theme_values ?? []) documents[row.document].themes.set(row.theme, row);
for (const row of tables.quotes ?? []) documents[row.document].quotes[row.measure] = row;
for (const row of tables.topic_shares ?? []) documents[row.document].shares = row.shares;

export const documentsByBank = Map.groupBy(documents, (row) => row.bank);
export const listDistinct = (rows, column) => [...new Set(rows.map((row) => row[column]))];

/** Return the rows of a table by document, of only `rows`, each with its document's `year`. */
export function joinDocuments(name, rows) {
  const selected = new Set(rows);
  return (tables[name] ?? [])
    .filter((row) => selected.has(documents[row.document]))
    .map((row) => ({ ...row, year: documents[row.document].year }));
}

/** Return the rows of a table that have all of the given column values. */
export function selectRows(name, values) {
  const conditions = Object.entries(values);
  return (tables[name] ?? []).filter((row) =>
    conditions.every(([column, value]) => row[column] === value),
  );
}
