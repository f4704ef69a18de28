// Becomes the report of the model named after the "#". A plain link to it could not carry the key.

import { about, send } from "./api.js";
import { Step } from "./step.js";

new Step(document.querySelector("section")).run("Writing the report…", async (signal) => {
  const reply = await send({ path: about(location.hash.slice(1), "report") }, signal);
  const report = new DOMParser().parseFromString(await reply.text(), "text/html");
  document.documentElement.replaceWith(report.documentElement);
});
