// Joins the steps: a file gives a dataset, a dataset models, and a model all the rest.

import { offer } from "./compare.js";
import { showCurves } from "./curves.js";
import { byId } from "./dom.js";
import { onModel, useDataset } from "./fit.js";
import { forgetKey, watchKey } from "./key.js";
import { showInputs } from "./predict.js";
import { showSummary } from "./summary.js";
import { onDataset } from "./upload.js";
import { title } from "./words.js";

const models = [];

function show() {
  const model = models[byId("shown").selectedIndex];
  showSummary(model);
  showCurves(model);
  showInputs(model);
}

onDataset((dataset) => {
  byId("model").hidden = false;
  useDataset(dataset);
  byId("model-title").focus();
});

onModel((record) => {
  const model = { ...record, number: models.length + 1 };
  models.push(model);
  for (const id of ["summary", "curves", "predict", "compare"]) byId(id).hidden = false;
  byId("shown").add(new Option(title(model), model.id, false, true));
  show();
  offer(models);
  byId("summary-title").focus({ preventScroll: true });
  byId("summary").scrollIntoView();
});

byId("shown").addEventListener("change", show);
byId("forget").addEventListener("click", () => {
  forgetKey();
  byId("file").focus();
});
watchKey((isHeld) => (byId("forget").hidden = !isHeld));
