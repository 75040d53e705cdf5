// History and search: find any row, read it, and give or change its answer. A review with no positive starts here.

import { card, marked, rowName, shortName } from "./card.js";
import { forget } from "./check.js";
import { ANSWERS, count, element, fill, find, plural, singleClick, write } from "./dom.js";
import { delivered, explain, request, state } from "./link.js";
import * as outbox from "./outbox.js";

const TYPING_PAUSE_MS = 150;
const query = find("#query"), filter = find("#filter"), results = find("#results");
let latest = 0, timer, isChosen = false, wasEmpty = false;

export function enter(wanted) {
  // The search for a first positive has done its job, and would now hide the decisions.
  if (wasEmpty && state.stage !== "empty") query.value = "";
  wasEmpty = state.stage === "empty";
  if (wanted) [filter.value, query.value, isChosen] = [wanted, "", true];
  search();
}

export function show() {
  const isEmpty = state.stage === "empty";
  wasEmpty ||= isEmpty;
  find("#start").hidden = !wasEmpty;
  find("#begin").disabled = isEmpty;
  write(find("#searching"), wasEmpty ? "Search" : "History and search");
}

const heading = () => find("#history section:not([hidden]) h2");
export const focus = () => (wasEmpty ? query : heading()).focus();

async function search(offset = 0) {
  clearTimeout(timer);
  const mine = ++latest;
  // Until the user chooses, the screen lists the decisions, and a query looks through all rows.
  if (!isChosen) filter.value = query.value.trim() || wasEmpty || !state.decisions ? "all" : "decided";
  results.setAttribute("aria-busy", true);
  const slow = setTimeout(() => mine === latest && write(find("#matches"), "Searching…"), 300);
  try {
    await delivered();
    const found = await (await request("search", { query: query.value, show: filter.value, offset })).json();
    if (mine !== latest) return;
    if (!offset) fill(results);
    results.append(...found.rows.map((row) => result(row, found.words)));
    find("#more").hidden = results.children.length >= found.total;
    const none = query.value.trim() ? "No row matches. Every word must occur in the row." : "There are no such rows.";
    write(find("#matches"), found.total ? plural(found.total, "row") + more(found.total) : none);
  } catch (error) {
    if (mine !== latest) return;
    fill(results);
    write(find("#matches"), `The search failed. ${explain(error)}`);
  } finally {
    clearTimeout(slow);
    if (mine === latest) results.removeAttribute("aria-busy");
  }
}

const more = (total) => (results.children.length < total ? `, of which ${count(results.children.length)} are shown` : "");

function result(row, words) {
  const whole = element("div", { class: "whole", hidden: "" }), remark = element("p", { class: "note" });
  const opener = element("button", { class: "opener", "aria-expanded": false, onclick: toggle }, element("span", {}, rowName(row)));
  // A label from the start can be corrected, but not skipped.
  const buttons = Object.entries(ANSWERS).slice(0, row.known ? 2 : 3).map(([answer, name]) =>
    element("button", { class: answer, "data-answer": answer, onclick: singleClick(() => decide(answer, row.note)) }, name));
  const known = row.known && element("span", { class: "note" }, `${row.known === "yes" ? "positive" : "negative"} at the start`);

  function decide(answer, note) {
    if (answer === (row.answer ?? row.known) && note === row.note) return;
    if (answer) outbox.add({ key: row.key, id: shortName(row), answer, note, was: row.answer });
    Object.assign(row, { answer, note });
    if (answer) forget(row.key);
    write(find("#spoken"), answer ? `${shortName(row)}: ${ANSWERS[answer]}` : "The note will be saved with your answer.");
    refresh();
  }

  function refresh() {
    for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.answer === (row.answer ?? row.known));
    write(remark, row.note ? `Note${row.answer ? "" : ", to be saved with your answer"}: ${row.note}` : "");
  }

  async function toggle() {
    whole.hidden = !whole.hidden;
    opener.setAttribute("aria-expanded", !whole.hidden);
    if (whole.hidden) return;
    fill(whole, element("h3", {}, "Loading…"));
    try {
      await delivered();
      const found = await (await request("row", { key: row.key })).json();
      const input = element("input", { maxlength: 2000, value: row.note, onchange: () => decide(row.answer ?? row.known, input.value.trim()) });
      fill(whole, card(found.row), element("label", { class: "note-field" }, "Note", input), events(found.events));
    } catch (error) {
      fill(whole, element("p", {}, explain(error)));
    }
  }

  refresh();
  const glimpse = element("p", { class: "glimpse", dir: "auto" }, marked(row.glimpse, words, true));
  const answers = element("div", { class: "buttons", role: "group", "aria-label": `Answer for ${shortName(row)}` }, buttons);
  return element("li", {}, element("div", {}, opener, " ", known, glimpse, remark), answers, whole);
}

function events(list) {
  const line = ({ time, answer, note, undone }) =>
    `${new Date(time).toLocaleString()}: ${ANSWERS[answer]}${undone ? ", later undone" : ""}${note ? `. Note: ${note}` : ""}`;
  const lines = list.map((event) => element("li", {}, line(event)));
  return list.length > 0 && element("div", { class: "row" }, element("h3", {}, "Decisions"), element("ul", { class: "note" }, lines));
}

const focused = () => document.activeElement.closest("#results > li");
const press = (answer) => () => focused()?.querySelector(`[data-answer=${answer}]`)?.click();
const goTo = (item) => item?.querySelector(".opener").focus();

export const keys = {
  y: press("yes"),
  n: press("no"),
  s: press("skip"),
  arrowdown: () => goTo(focused() ? focused().nextElementSibling : results.firstElementChild),
  arrowup: () => (focused()?.previousElementSibling ? goTo(focused().previousElementSibling) : query.focus()),
};

query.oninput = () => {
  clearTimeout(timer);
  timer = setTimeout(search, TYPING_PAUSE_MS);
};
query.onkeydown = async (event) => {
  if (event.key === "Escape") {
    // It would otherwise clear the query.
    event.preventDefault();
    heading().focus();
  }
  if ((event.key !== "Enter" && event.key !== "ArrowDown") || event.isComposing) return;
  event.preventDefault();
  await search();
  goTo(results.firstElementChild);
};
filter.onchange = () => {
  isChosen = true;
  search();
};
find("#search").onsubmit = (event) => event.preventDefault();
find("#more").onclick = () => search(results.children.length);
