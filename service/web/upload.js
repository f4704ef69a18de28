// From a file, dropped or chosen, to a dataset.

import { ask, send } from "./api.js";
import { byId, element, notices, onSubmit } from "./dom.js";
import { Step } from "./step.js";
import { counted } from "./words.js";

const step = new Step(byId("data"));
const options = byId("read-options");
let file = null;
let deliver;

export const onDataset = (receiver) => (deliver = receiver);

/** A refusal that comes while a large file is being sent looks like a broken connection. */
const checkKey = (signal) => send({ path: "datasets", query: { limit: 1 } }, signal);

function take(chosen) {
  if (!chosen) return;
  // What settled the last file could misread this one.
  if (file) options.reset();
  file = chosen;
  byId("read-again").disabled = false;
  read();
}

function read() {
  const query = [...new FormData(options)].filter(([, value]) => value !== "");
  const call = { path: "datasets", query, file };
  for (const field of options.elements) field.ariaInvalid = null;
  step.run(`Reading ${file.name}…`, async (signal) => {
    await checkKey(signal);
    step.showCurl(call);
    const dataset = await ask(call, signal).catch(pointAtOptions);
    const size = `${counted(dataset.rows, "row")}, ${counted(dataset.columns.length, "column")}`;
    const heading = element("p", {}, element("strong", {}, file.name), `: ${size}`);
    byId("dataset").replaceChildren(heading, notices(dataset.warnings));
    deliver(dataset);
  });
}

/** An error that an option would settle says "set decimal", or gives an example: "types=…". */
function pointAtOptions(error) {
  const place = ({ name }) => error.message.search(`\\b([Ss]et|or) ${name}\\b|\\b${name}=`);
  const named = [...options.elements].filter((field) => field.name && place(field) >= 0);
  for (const field of named) field.ariaInvalid = "true";
  if (named.length) {
    byId("reading").open = true;
    named.sort((a, b) => place(a) - place(b))[0].focus();
  }
  throw error;
}

byId("file").addEventListener("change", ({ target }) => {
  take(target.files[0]);
  // Or choosing the same file again, once it is mended, would be no change.
  target.value = "";
});
onSubmit(options, read);

// The whole window takes a file, since a near miss would make the browser leave the page for it.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.toggle("ready", type === "dragover");
    if (type === "drop") take(event.dataTransfer.files[0]);
  });
}

step.run("", async (signal) => void (await checkKey(signal)));
