// The key: asked for when the service wants one, and kept for as long as the tab is open.

import { element } from "./dom.js";

const ITEM = "gamserve-key";
let changed = () => {};
let asking = null;

export const heldKey = () => sessionStorage.getItem(ITEM);

export function watchKey(watcher) {
  changed = () => watcher(heldKey() !== null);
  changed();
}

export function forgetKey() {
  sessionStorage.removeItem(ITEM);
  changed();
}

/** Resolves to whether a key was given. Calls that are refused together share one question. */
export function askForKey(reason) {
  asking ??= ask(reason).finally(() => (asking = null));
  return asking;
}

async function ask(reason) {
  // A header can hold only these characters.
  const input = element("input", { type: "password", required: true, pattern: "[ -~]+" });
  const cancel = element("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const use = element("button", { className: "primary", value: "use" }, "Use this key");
  const form = element(
    "form",
    { method: "dialog" },
    element("h2", {}, "This service needs a key"),
    element("p", { role: "alert" }, reason),
    element("label", {}, "Key", input),
    element("div", { className: "row" }, use, cancel),
  );
  const dialog = element("dialog", { ariaLabel: "This service needs a key" }, form);
  document.body.append(dialog);
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  dialog.remove();
  if (dialog.returnValue !== "use") return false;
  sessionStorage.setItem(ITEM, input.value.trim());
  changed();
  return true;
}
