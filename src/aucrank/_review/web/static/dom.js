// Building the page. Text only ever becomes a text node, so no cell, note or file name can act as markup.

export const find = (selector) => document.querySelector(selector);
export const count = (number) => number.toLocaleString("en-US");
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const ANSWERS = { yes: "Yes", no: "No", skip: "Skip" };

const present = (children) => children.flat().filter(Boolean);

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

export const element = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
export const shape = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
export const fill = (node, ...children) => node.replaceChildren(...present(children));

// A screen reader speaks a live region whenever it is written, even with the same words.
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// The second click of a double click would land on a row that nobody has read.
export const singleClick = (act) => (event) => event.detail > 1 || act(event);

export function download(blob, name) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
