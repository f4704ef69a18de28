// A call as a command for a POSIX shell, in a box that copies it.

import { address } from "./api.js";
import { element } from "./dom.js";
import { heldKey } from "./key.js";

const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/** In -F, curl has a syntax of its own, in which a comma or a semicolon ends a bare name. */
const formFile = (name) =>
  /^\w[\w.-]*$/.test(name) ? name : `"./${name.replace(/["\\]/g, "\\$&")}"`;

function command(call) {
  const lines = [`curl ${quoted(address(call))}`];
  if (heldKey() !== null) lines.push('-H "Authorization: Bearer $GAMSERVE_API_KEY"');
  if (call.json) lines.push(`-d ${quoted(JSON.stringify(call.json))}`);
  if (call.file) lines.push(`-F ${quoted(`file=@${formFile(call.file.name)}`)}`);
  if (call.saveAs) lines.push(`-o ${quoted(call.saveAs)}`);
  return lines.join(" \\\n  ");
}

export function curlBox(calls) {
  const code = element("pre", { tabIndex: 0 }, calls.map(command).join("\n"));
  const details = element("details", {}, element("summary", {}, "The same with curl"), code);
  const said = element("span", { role: "status", className: "hint" });

  async function copy() {
    try {
      await navigator.clipboard.writeText(code.textContent);
      said.textContent = "Copied.";
    } catch {
      // Browsers give the clipboard only to HTTPS and localhost.
      details.open = true;
      getSelection().selectAllChildren(code);
      said.textContent = "Selected: copy it with the keyboard.";
    }
  }

  const button = element("button", { type: "button", onclick: copy }, "Copy curl");
  return element("div", { className: "curl" }, details, element("div", {}, said, button));
}
