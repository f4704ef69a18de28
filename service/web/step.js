// The foot of a section: what it is doing, a way to stop that, what went wrong, and the curl.

import { curlBox } from "./curl.js";
import { element } from "./dom.js";

export class Step {
  #running = null;
  #status = element("span", { role: "status" });
  #bar = element("progress", { ariaLabel: "Progress", hidden: true });
  #cancel = element("button", { type: "button", hidden: true }, "Cancel");
  #error = element("p", { role: "alert", className: "error" });
  #curl = element("div");

  constructor(section) {
    const activity = [this.#status, this.#bar, this.#cancel];
    section.append(element("div", { className: "activity" }, ...activity), this.#error, this.#curl);
    this.#cancel.addEventListener("click", () => this.#running.abort());
  }

  get isBusy() {
    return this.#running !== null;
  }

  /** Does `work(signal)` in place of any that is under way. It may resolve to a closing message. */
  async run(doing, work) {
    this.clear();
    const mine = (this.#running = new AbortController());
    const origin = document.activeElement;
    this.#bar.hidden = this.#cancel.hidden = false;
    this.report(doing);
    let [said, fault] = ["", ""];
    try {
      said = (await work(mine.signal)) ?? "";
    } catch (error) {
      if (mine.signal.aborted) said = "Cancelled.";
      else fault = error.message;
    }
    if (this.#running !== mine) return;
    if (document.activeElement === this.#cancel) origin.focus();
    this.#rest(said, fault);
  }

  /** Without a `share`, the bar shows only that something is going on. */
  report(doing, share) {
    // A screen reader would say it again each time that it was set.
    if (this.#status.textContent !== doing) this.#status.textContent = doing;
    if (share) this.#bar.value = share;
    else this.#bar.removeAttribute("value");
  }

  showCurl(...calls) {
    this.#curl.replaceChildren(calls.length ? curlBox(calls) : "");
  }

  clear() {
    this.#running?.abort();
    this.#rest("", "");
    this.showCurl();
  }

  #rest(said, fault) {
    this.#running = null;
    this.#bar.hidden = this.#cancel.hidden = true;
    this.#status.textContent = said;
    this.#error.textContent = fault;
  }
}
