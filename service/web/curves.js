// The plot of each term of the model that is shown.

import { byId } from "./dom.js";
import { plotsOf, showPlots } from "./gallery.js";
import { Step } from "./step.js";

const step = new Step(byId("curves"));

export function showCurves(model) {
  function draw() {
    const options = { kind: byId("kind").value, points: byId("points").checked };
    step.run("Drawing…", async (signal) => {
      await showPlots(byId("plots"), plotsOf(model, model.terms, options), step, signal);
      return model.terms.length ? "" : "This model has no terms: it is a constant.";
    });
  }

  byId("view").onchange = draw;
  draw();
}
