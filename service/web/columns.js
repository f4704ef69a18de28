// A dataset's columns, with the choice of a response and of a term for each of the rest.

import { byId, element, table } from "./dom.js";
import { formula, termsFor } from "./formula.js";
import { count, counted, span } from "./words.js";

const MOST_WITHOUT_SEARCH = 8;
const KINDS = { Column: "name", Term: "", Type: "brief", Values: "brief", Missing: "number" };

export function showColumns(columns) {
  const menus = columns.map(menu);
  const rows = columns.map((column, place) => [
    column.name,
    menus[place],
    column.type,
    column.range ? span(column.range) : counted(column.n_levels ?? 0, "level"),
    count(column.missing),
  ]);
  byId("columns").replaceChildren(table("Columns", KINDS, rows));

  const response = byId("response");
  response.replaceChildren(...columns.map(({ name }) => new Option(name)));
  response.selectedIndex = columns.length - 1;

  function write() {
    menus.forEach((each, place) => {
      each.disabled = place === response.selectedIndex;
      each.options[0].text = each.disabled ? "The response" : "Not used";
      if (each.disabled) each.value = "";
      each.closest("tr").classList.toggle("used", each.value !== "");
    });
    const choices = columns.map((column, place) => [column, menus[place].value]);
    const terms = choices.filter(([, term]) => term);
    byId("formula").value = formula(columns[response.selectedIndex], terms);
  }

  function find() {
    const sought = byId("find").value.toLowerCase();
    const matches = columns.map(({ name }) => name.toLowerCase().includes(sought));
    menus.forEach((each, place) => (each.closest("tr").hidden = !matches[place]));
    const found = matches.filter(Boolean).length;
    byId("found").textContent = sought ? `${counted(found, "column")} found.` : "";
  }

  response.onchange = byId("columns").onchange = write;
  Object.assign(byId("find"), { value: "", oninput: find });
  byId("finding").hidden = columns.length <= MOST_WITHOUT_SEARCH;
  write();
  find();
}

function menu(column) {
  const terms = Object.keys(termsFor(column)).map((term) => new Option(term));
  return element("select", { ariaLabel: `Term for ${column.name}` }, new Option("", ""), ...terms);
}
