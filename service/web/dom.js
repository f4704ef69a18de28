// Building elements. A string always becomes a text node, so no name or level can be markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function onSubmit(form, act) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    act();
  });
}

/** A table that scrolls by itself. `kinds` has each column's class, by its heading. */
export function table(label, kinds, rows) {
  const classes = Object.values(kinds);
  const heads = Object.entries(kinds).map(([heading, className]) =>
    element("th", { scope: "col", className }, heading),
  );
  const cell = (content, place) =>
    place
      ? element("td", { className: classes[place] }, content)
      : element("th", { className: classes[place], scope: "row" }, content);
  const head = element("thead", {}, element("tr", {}, ...heads));
  const body = element("tbody", {}, ...rows.map((row) => element("tr", {}, ...row.map(cell))));
  const frame = { className: "scroll", role: "group", ariaLabel: label, tabIndex: 0 };
  return element("div", frame, element("table", {}, head, body));
}

/** Figures in large type, from [name, value, an optional note]. */
export function tiles(figures) {
  const tile = ([name, value, note]) =>
    element(
      "div",
      {},
      element("dt", {}, name),
      element("dd", {}, value),
      note ? element("dd", { className: "hint" }, note) : "",
    );
  return element("dl", { className: "tiles" }, ...figures.map(tile));
}

export function notices(warnings) {
  const notice = ({ detail, code }) =>
    element("p", { className: "notice" }, `${detail} `, element("code", {}, code));
  return element("div", { className: "notices" }, ...warnings.map(notice));
}
