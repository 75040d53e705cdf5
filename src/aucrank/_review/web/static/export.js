// Export: the files that the server offers, each made when it is asked for.

import { download, element, fill, find, singleClick, write } from "./dom.js";
import { delivered, explain, request, state } from "./link.js";

export function enter() {
  fill(find("#files"), state.exports.map(({ title, about, files }) =>
    element(
      "li", {},
      element("div", {}, element("h3", {}, title), element("p", { class: "note" }, about)),
      element("div", { class: "buttons" }, files.map((name) => element("button", { onclick: singleClick(() => save(name)) }, name))),
    )));
}

export const focus = () => find("#export h2").focus();

async function save(name) {
  const status = find("#exporting");
  write(status, `Making ${name}. On a large table this takes a while, and you can go on checking.`);
  try {
    await delivered();
    download(await (await request("export", { name })).blob(), name);
    write(status, `Downloaded ${name}.`);
  } catch (error) {
    write(status, `${name} could not be made. ${explain(error)}`);
  }
}
