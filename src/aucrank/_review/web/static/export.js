// Export: the files that the server offers, each made when it is asked for.

import { download, element, fill, find, singleClick, write } from "./dom.js";
import { delivered, explain, request, state } from "./link.js";

export function enter() {
  const kept = "Your decisions are saved in the project as you go. These files are copies, for use elsewhere.";
  write(find("#kept"), state.resume ? kept : "The demo keeps nothing when it ends, except the files that you take here.");
  if (!find("#files li")) fill(find("#files"), state.exports.map(offer));
}

function offer({ title, about, files }) {
  const status = element("p", { role: "status" });
  const buttons = files.map((name) => element("button", { onclick: singleClick(() => save(name, status)) }, name));
  return element(
    "li", {},
    element("div", {}, element("h3", {}, title), element("p", { class: "note" }, about), status),
    element("div", { class: "buttons" }, buttons),
  );
}

export const focus = () => find("#export h2").focus();

async function save(name, status) {
  write(status, `Making ${name}. On a large table this takes a while, and you can go on checking.`);
  try {
    await delivered();
    download(await (await request("export", { name })).blob(), name);
    write(status, `Downloaded ${name}.`);
  } catch (error) {
    write(status, `${name} could not be made. ${explain(error)}`);
  }
}
