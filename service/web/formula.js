// Writing a formula from a choice of response and terms.

const CONSTANTS = new Set(["TRUE", "T", "true", "FALSE", "F", "false", "NULL", "Inf"]);

const OF_A_NUMBER = {
  "Smooth curve": (x) => `s(${x})`,
  "Straight line": (x) => x,
  "Rising curve": (x) => `s(${x}, shape="increasing")`,
  "Falling curve": (x) => `s(${x}, shape="decreasing")`,
  "Natural spline": (x) => `ns(${x}, df="auto")`,
  Steps: (x) => `step(${x}, bins="auto")`,
  Factor: (x) => `factor(${x})`,
};
const OF_A_CATEGORY = {
  Factor: (x, column) => (column.stray ? `factor(${x})` : x),
  "Random effect": (x) => `s(${x}, bs="re")`,
};

/** The terms that suit a column, by what the page calls them. */
export const termsFor = (column) =>
  ["number", "datetime"].includes(column.type) ? OF_A_NUMBER : OF_A_CATEGORY;

function written({ name }) {
  const isPlain = /^[A-Za-z_][\w.]*$/.test(name) && !CONSTANTS.has(name);
  return isPlain ? name : `\`${name.replace(/[`\\]/g, "\\$&")}\``;
}

/** `choices` has a [column, name of a term] for each term. */
export function formula(response, choices) {
  const terms = choices.map(([column, term]) => termsFor(column)[term](written(column), column));
  return `${written(response)} ~ ${terms.join(" + ") || 1}`;
}
