// Tooltips, selection and zoom, for a mouse and for touch.
import { updateState } from "state";
import { createElement } from "text";

const MAX_DISTANCE = 40; // pixels from a point's centre
const MIN_DRAG = 8; // pixels; a shorter move is a click that slipped
let pressX = 0;
const tooltip = document.getElementById("tooltip");
const hideTooltip = () => (tooltip.hidden = true);

/** Return the point whose centre is nearest to the pointer; the topmost mark may be its neighbour. */
function findNearestPoint(view, event) {
  let nearest = null,
    leastDistance = MAX_DISTANCE;
  for (const element of view.container().querySelectorAll(".points_marks > path")) {
    const { x, y, width, height } = element.getBoundingClientRect();
    const distance = Math.hypot(x + width / 2 - event.clientX, y + height / 2 - event.clientY);
    if (distance < leastDistance) [nearest, leastDistance] = [element.__data__, distance];
  }
  return nearest;
}

function showTooltip(item, event) {
  if (!item?.tooltip) return hideTooltip();
  tooltip.replaceChildren(
    ...Object.entries(item.tooltip).map(([name, value]) =>
      createElement("div", "", createElement("span", "", `${name} `), value),
    ),
  );
  tooltip.hidden = false;
  const { clientWidth, clientHeight } = document.documentElement;
  tooltip.style.left = `${Math.max(Math.min(event.clientX + 12, clientWidth - tooltip.offsetWidth - 4), 0)}px`;
  tooltip.style.top = `${Math.min(event.clientY + 14, clientHeight - tooltip.offsetHeight - 4)}px`;
}

export function bindPointer(view, select) {
  const findItem = (event, item) => findNearestPoint(view, event) ?? item;
  view.addEventListener("pointermove", (event, item) => showTooltip(findItem(event, item), event));
  view.container().onpointerleave = (event) => event.pointerType === "mouse" && hideTooltip();
  view.addEventListener("click", (event, target) => {
    const range =
      Math.abs(event.clientX - pressX) >= MIN_DRAG &&
      view.container().querySelector(".zoom_brush") &&
      view.signal("zoom").date?.map((time) => new Date(time).toISOString().slice(0, 7));
    const item = findItem(event, target);
    showTooltip(item, event);
    if (range && range[0] < range[1]) updateState({ from: range[0], to: range[1] });
    else if (item?.tooltip) select?.(item.datum);
  });
}

addEventListener("scroll", hideTooltip);
addEventListener("pointerdown", hideTooltip);
addEventListener("pointerdown", (event) => (pressX = event.clientX), { capture: true });
