// Changes to the specs of the charts with a column for each year.
import { listDistinct } from "data";

const MIN_CELL_WIDTH = 16,
  LABEL_WIDTH = 150;

/** Make `spec` a layered one, and wide enough for its cells; a narrow screen then scrolls it. */
export function layerCells(spec, rows) {
  const years = listDistinct(rows, "year");
  const columnCount = Math.max(...years) - Math.min(...years) + 1;
  const { mark, encoding } = spec;
  delete spec.mark;
  delete spec.encoding;
  spec.layer = [{ mark, encoding }];
  if (encoding.y.type === "nominal")
    spec.width = Math.max(spec.width, LABEL_WIDTH + MIN_CELL_WIDTH * columnCount);
}

/** Fade the cells whose `field` is below `minimum`, and write that count in them. */
export function fadeThinCells(spec, field, minimum) {
  const { encoding } = spec.layer[0],
    test = `datum.${field} < ${minimum}`;
  encoding.opacity = { condition: { test, value: 0.25 }, value: 1 };
  spec.layer.push({
    name: "counts",
    transform: [{ filter: test }],
    mark: { type: "text", fontSize: 9, color: "#555" },
    encoding: {
      x: { field: "year", type: "quantitative" },
      y: encoding.y,
      text: { field },
    },
  });
}
