// One row, laid out for reading.

import { element, plural } from "./dom.js";

const LONGEST_HEADLINE = 260, MOST_IN_ONE_TABLE = 7;

// The text with these words marked. With `inside`, they also count as parts of longer words, as in a search.
export function marked(text, words, inside = false) {
  if (!words.length) return [text];
  const letter = "[[\\p{L}\\p{N}]--\\p{Script=Han}]";
  const patterns = words.toSorted((a, b) => b.length - a.length).map((word) => {
    const literal = [...word].map((sign) => `\\u{${sign.codePointAt(0).toString(16)}}`).join("");
    return inside || /\p{Script=Han}/u.test(word) ? literal : `(?<!${letter})${literal}(?!${letter})`;
  });
  const pieces = text.split(new RegExp(`(${patterns.join("|")})`, "giv"));
  return pieces.map((piece, place) => (place % 2 ? element("mark", {}, piece) : piece));
}

export const rowName = (row) => [
  element("small", {}, `${row.idColumn} `),
  element("bdi", {}, row.id),
  row.size > 1 && element("small", {}, ` one of ${plural(row.size, "row")}`),
];

// In a sentence, a bare number would not read as a name.
export const shortName = ({ id, idColumn }) => (/^\d+$/.test(id) ? `${idColumn} ${id}` : id);

// The shares in brackets recede, so that the eye can run down the facts.
function reason(words) {
  const pieces = words.split(/(\([^()]*% of [^()]*\))/).map((piece, place) => (place % 2 ? element("small", {}, piece) : piece));
  return element("li", {}, element("span", { class: "reason" }, pieces));
}

export function card(row) {
  const reasons = row.reasons.map(reason);
  const hasTexts = row.texts.length > 0;
  const facts = [
    ...(reasons.length ? [element("h3", {}, "What stands out"), element("ul", { class: "reasons" }, reasons)] : []),
    element("div", { class: "columns" }, halves(row.fields, hasTexts ? Infinity : MOST_IN_ONE_TABLE).map(fieldTable)),
    row.unshown > 0 && element("p", { class: "note" }, `The table has ${plural(row.unshown, "more column")}.`),
  ];
  return element(
    "div", { class: "row" },
    hasTexts ? element("div", { class: "beside" }, element("div", {}, row.texts.flatMap(text)), element("div", {}, facts)) : facts,
    row.size > 1 && others(row),
  );
}

function text({ name, value, words }, place, texts) {
  const kind = !value ? "blank" : place === 0 && texts.length > 1 && value.length <= LONGEST_HEADLINE ? "headline" : "";
  return [element("h3", {}, name), element("p", { class: `text ${kind}`, dir: "auto" }, marked(value || "blank", words))];
}

function halves(fields, most) {
  const size = fields.length > most ? Math.ceil(fields.length / 2) : fields.length;
  return [fields.slice(0, size), fields.slice(size)].filter((half) => half.length);
}

const headings = (names) =>
  element("thead", {}, element("tr", {}, names.map((name) => element("th", { scope: "col" }, name))));

function fieldTable(fields) {
  const hasUsual = fields.some((field) => field.usual);
  const lines = fields.map(({ name, value, usual }) =>
    element(
      "tr", {},
      element("th", { scope: "row" }, name),
      element("td", { class: !value ? "blank" : usual ? "value" : "", colspan: hasUsual && !usual ? 2 : 1 }, element("bdi", {}, value || "blank")),
      usual && element("td", { class: "usual" }, usual),
    ));
  const names = ["Column", "This row", ...(hasUsual ? ["Usual"] : [])];
  return element("table", { class: "fields" }, headings(names), element("tbody", {}, lines));
}

function others({ size, others: { columns, rows } }) {
  const lines = rows.map((cells) => element("tr", {}, cells.map((cell) => element("td", {}, cell))));
  const table = element("table", {}, headings(columns), element("tbody", {}, lines));
  const title = `One answer covers ${plural(size, "row")}` + (rows.length < size ? `. The first ${rows.length}:` : "");
  return [element("h3", {}, title), element("div", { class: "wide", tabindex: 0, role: "group", "aria-label": title }, table)];
}
