// Which screen is shown, and where the keys go.

import * as check from "./check.js";
import { count, find, write } from "./dom.js";
import * as exporting from "./export.js";
import * as past from "./history.js";
import { changes, run, state } from "./link.js";
import * as notices from "./notices.js";
import * as outbox from "./outbox.js";
import * as progress from "./progress.js";

const waiting = {
  show() {
    const hasFailed = state.stage === "failed";
    write(find("#waiting h2"), hasFailed ? "The review could not be opened" : "Opening the review");
    write(find("#waiting-text"), state.message ?? "");
    find("#remedy").hidden = !hasFailed;
    find("#waiting progress").hidden = hasFailed || Boolean(state.trouble);
  },
};
// A screen may have `enter`, `show`, `focus` and `keys`.
const screens = { check, progress, history: past, export: exporting };
let shown = waiting, place = null;

function show() {
  const isOpen = state.stage !== "loading" && state.stage !== "failed";
  if (isOpen && state.stage === "empty" && ["", "#check"].includes(location.hash)) history.replaceState(null, "", "#history");
  const [asked, detail] = location.hash.slice(1).split("/");
  const name = !isOpen ? "waiting" : Object.hasOwn(screens, asked) ? asked : "check";
  const isNew = place !== `${name}/${detail}`;
  if (isNew) {
    [shown, place] = [screens[name] ?? waiting, `${name}/${detail}`];
    for (const screen of document.querySelectorAll(".screen")) screen.hidden = screen.id !== name;
    for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    find("nav").hidden = !isOpen;
    shown.enter?.(detail);
  }
  if (state.title) write(find("#title"), (document.title = state.title));
  if (state.progress) write(find("#counts"), `${count(state.progress.found)} found in ${count(state.progress.checked)} checked`);
  shown.show?.();
  notices.show();
  if (isNew) shown.focus?.();
}

// At once: the event for a changed address comes later, perhaps after the next key.
function goTo(name) {
  if (location.hash !== `#${name}`) history.pushState(null, "", `#${name}`);
  show();
}

const keys = Object.fromEntries(Object.keys(screens).map((name, index) => [index + 1, () => goTo(name)]));
keys["/"] = () => {
  goTo("history");
  find("#query").select();
  find("#query").focus();
};

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || shown === waiting) return;
  // On a keyboard without Latin letters, the key in the same place serves.
  const isForeign = /^[^\0-\x7f]$/.test(event.key) && event.code.startsWith("Key");
  const key = (isForeign ? event.code.slice(3) : event.key).toLowerCase();
  const act = shown.keys?.[key] ?? keys[key];
  // A held key, or Enter held on a button, would answer rows that nobody has read.
  const isHeld = event.repeat && !key.startsWith("arrow");
  if (act || (isHeld && key === "enter")) event.preventDefault();
  if (!isHeld) act?.();
});
find("#begin").onclick = () => goTo("check");
addEventListener("hashchange", show);
// The outbox is kept, but only a later visit would deliver it.
addEventListener("beforeunload", (event) => state.trouble && outbox.waiting().length && event.preventDefault());
changes.addEventListener("change", show);
outbox.changes.addEventListener("change", notices.show);
run();
