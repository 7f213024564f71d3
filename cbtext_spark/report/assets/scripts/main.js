// The entry point: each change of the state renders the controls, the briefing and the figures.
import { renderBriefing } from "briefing";
import { bindControls, renderControls } from "controls";
import { downloadRows, drawFigure } from "figures";
import { addListener, loadState } from "state";

const figures = [...document.querySelectorAll("figure")];
let pendingDrawing = Promise.resolve(),
  generation = 0;

function drawFigures() {
  const current = ++generation;
  pendingDrawing = pendingDrawing.then(async () => {
    for (const figure of figures) {
      await new Promise((resolve) => setTimeout(resolve)); // lets the browser paint, and take input
      if (current !== generation) return;
      await drawFigure(figure).catch(console.error);
    }
  });
}

for (const figure of figures)
  figure
    .querySelector("figcaption button")
    .addEventListener("click", () => downloadRows(figure.id));
for (const listener of [renderControls, renderBriefing, drawFigures]) addListener(listener);
bindControls();
loadState();
addEventListener("hashchange", loadState);
addEventListener("resize", drawFigures);
addEventListener("toggle", drawFigures, { capture: true });
window.report = {
  async waitUntilDrawn() {
    let awaited;
    while (awaited !== pendingDrawing) {
      awaited = pendingDrawing;
      await awaited;
      await new Promise((resolve) => setTimeout(resolve)); // a queued event may start a new drawing
    }
  },
};
