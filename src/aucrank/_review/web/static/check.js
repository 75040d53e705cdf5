// Checking, one row at a time. A key only writes to the outbox and shows a row that the browser already holds.

import { card, rowName, shortName } from "./card.js";
import { ANSWERS, element, fill, find, plural, singleClick, write } from "./dom.js";
import { request, state } from "./link.js";
import * as outbox from "./outbox.js";

const MOST_UNDOS = 50;
const note = find("#note");

// The row on screen, the rows that an undo pushed aside, and this tab's own decisions. All outlast a reload.
let current = null, setAside = [], done = [];
let storageName = null;
// The row that is drawn, which stays as it is for as long as it is the current one.
let drawn;

function remember() {
  // A decided row is fetched again if it is undone after a reload, since fifty of them might not fit.
  const decisions = done.map(({ action }) => ({ action }));
  sessionStorage.setItem(storageName, JSON.stringify({ current, note: note.value, done: decisions }));
}

function recall() {
  storageName = `aucrank ${state.project}`;
  const kept = JSON.parse(sessionStorage.getItem(storageName));
  if (!kept) return;
  done = kept.done;
  // It may have been decided elsewhere meanwhile. Then the server refuses a second answer, and says why.
  current = kept.current;
  note.value = kept.note;
}

function nextRow() {
  const answered = new Map(outbox.waiting().map((action) => [action.key, !action.undoes]));
  return setAside.pop() ?? state.rows.find((row) => !answered.get(row.key)) ?? null;
}

function decide(answer) {
  if (!current) return;
  const key = current.key, id = shortName(current);
  const action = outbox.add({ key, id, answer, note: note.value.trim(), was: null });
  done = [...done.slice(1 - MOST_UNDOS), { action, row: current }];
  moveTo(nextRow(), `Last: ${ANSWERS[answer]} for ${id}`);
}

async function undo() {
  const last = done.at(-1);
  if (!last) return write(find("#last"), "Nothing to undo in this tab");
  const { key, id, answer, token } = last.action;
  last.row ??= (await (await request("row", { key })).json()).row;
  if (done.at(-1) !== last) return;
  if (outbox.refused().some((action) => action.token === token)) outbox.remove(last.action);
  else outbox.add({ key, id, undoes: token });
  done.pop();
  if (current) setAside.push({ ...current, draft: note.value });
  moveTo({ ...last.row, draft: last.action.note }, `Undone: ${ANSWERS[answer]} for ${id}`);
}

function moveTo(row, words) {
  current = row;
  note.value = row?.draft ?? "";
  write(find("#last"), words);
  draw();
  remember();
}

// A decision under History takes its row out of this tab's way.
export function forget(key) {
  setAside = setAside.filter((row) => row.key !== key);
  done = done.filter(({ action }) => action.key !== key);
  if (current?.key === key) moveTo(null, "");
}

export function show() {
  if (!storageName) recall();
  if (!current && (current = nextRow())) remember();
  write(find("#enough span"), state.progress?.verdict ?? "");
  draw();
}

function draw() {
  write(find("#question"), current ? state.question : "There is no row to answer.");
  find("#row").hidden = !current;
  find("#no-row").hidden = Boolean(current);
  for (const control of document.querySelectorAll("#answers [data-answer], #note")) control.disabled = !current;
  const message = current ? null : emptyMessage();
  if (drawn === (current ?? message[1])) return;
  drawn = current ?? message[1];
  // Shown only with a new row, so that it never pushes down one that is being read.
  find("#enough").hidden = !(current && (state.progress?.canStop || state.progress?.isHeldUp));
  if (current) {
    fill(find("#row"), element("h2", { class: "row-name", tabindex: -1 }, rowName(current)), card(current));
  } else {
    const [title, text, ...links] = message;
    const buttons = links.map(([href, words]) => element("a", { class: "button", href }, words));
    fill(find("#no-row"), element("h2", { tabindex: -1 }, title), element("p", {}, text), element("div", { class: "buttons" }, buttons));
  }
  scrollTo(0, 0);
  if (!document.activeElement.matches("button:focus-visible")) focus();
}

function emptyMessage() {
  if (state.trouble) return ["No more rows for now", "The next ones will come when the connection is back."];
  if (state.failure) return ["No more rows for now", "The model could not be refitted, so no rows were chosen."];
  if (state.stage !== "finished") return ["Choosing the next rows", "The model is learning from your answers."];
  const skipped = state.progress?.skipped;
  const links = [["#progress", "See the progress"], ["#export", "Export"]];
  if (!skipped) return ["Finished", "Every row has been checked.", ...links];
  return ["Finished", `Every row has been seen. You skipped ${plural(skipped, "row")}.`, ["#history/skip", "See the skipped rows"], ...links];
}

export const focus = () => find("#check section:not([hidden]) h2")?.focus({ preventScroll: true });

export const keys = {
  y: () => decide("yes"),
  n: () => decide("no"),
  s: () => decide("skip"),
  u: undo,
  m: () => note.focus(),
};

function onClick(button, act) {
  button.onclick = singleClick((event) => {
    act();
    // After a mouse click, the space bar should scroll, and not answer the next row.
    if (event.detail) focus();
  });
}
for (const button of document.querySelectorAll("#answers [data-answer]")) onClick(button, () => decide(button.dataset.answer));
onClick(find("#undo"), undo);
note.oninput = remember;
note.onkeydown = (event) => {
  if ((event.key === "Enter" || event.key === "Escape") && !event.isComposing) focus();
};
