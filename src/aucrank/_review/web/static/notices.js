// What must not go unseen: a lost connection, decisions that are not saved, and faults.

import { ANSWERS, count, element, fill, find, plural, singleClick, write } from "./dom.js";
import { explain, state } from "./link.js";
import * as outbox from "./outbox.js";

let fault = null, drawn = null;

function showFault(text) {
  fault = text;
  show();
}

for (const kind of ["error", "unhandledrejection"]) {
  addEventListener(kind, (event) => {
    const error = event.error ?? event.reason;
    if (error?.name === "QuotaExceededError") showFault("The browser's storage is full.");
    else showFault(error?.status || state.trouble ? explain(error) : String(error));
  });
}

const describe = ({ id, answer, note }) => (answer ? `${ANSWERS[answer]} for ${id}${note ? ` (${note})` : ""}` : `Undo for ${id}`);
const button = (words, onclick) => element("button", { onclick: singleClick(onclick) }, words);
const notice = (title, ...children) => element("section", { class: "warnings" }, element("h2", {}, title), ...children);

export function show() {
  const waiting = outbox.waiting(), refused = outbox.refused(), unsaved = waiting.length + refused.length;
  const isStuck = state.trouble || refused.length;
  find("#saved").classList.toggle("stuck", Boolean(unsaved && isStuck));
  write(find("#saved"), !state.project ? "" : !unsaved ? "All saved" : isStuck ? `${count(unsaved)} not saved` : "Saving…");
  const unread = unreadWarnings();
  const content = JSON.stringify([state.trouble, state.trouble && [state.cause, waiting], refused, state.failure, fault, unread]);
  if (content === drawn) return;
  drawn = content;
  fill(
    find("#notices"),
    state.trouble && state.stage !== "failed" && connection(waiting),
    refused.map(refusal),
    unread.length > 0 && warnings(unread),
    state.failure && notice("The model could not be refitted", element("p", {}, `${state.failure} Your decisions are still saved, and each new one brings another try.`)),
    fault && notice("That did not work", element("p", {}, fault), button("Dismiss", () => showFault(null))),
  );
}

function connection(waiting) {
  // The demo has no project to come back to, and a review that is still loading has no decisions.
  if (!state.resume) return notice("The connection is lost", element("p", {}, "The command seems to have ended. See its terminal."));
  const [title, ...advice] = {
    lost: ["The connection is lost", "If the review has ended, start it again: ", element("code", {}, state.resume)],
    moved: ["This address has expired", "Open the new one, which the command printed, in this browser."],
    failing: ["Nothing can be saved just now", state.cause],
  }[state.trouble];
  const kept = `This browser keeps ${plural(waiting.length, "unsaved decision")}, and will save ${waiting.length > 1 ? "them" : "it"} when it can.`;
  const list = element("ul", {}, waiting.map((action) => element("li", {}, describe(action))));
  return notice(
    title,
    element("p", {}, advice),
    waiting.length > 0 ? element("details", {}, element("summary", {}, kept), list) : element("p", {}, "Every decision so far is saved."),
  );
}

function refusal(action) {
  const { problem, now, ...details } = action;
  const buttons = [
    !now && button("Try again", () => outbox.keep(details)),
    now && action.answer && button(`Save ${ANSWERS[action.answer]} anyway`, () => outbox.keep({ ...details, was: now })),
    button(now ? `Keep ${ANSWERS[now]}` : "Discard it", () => outbox.remove(action)),
  ];
  return notice(`Not saved: ${describe(action)}`, element("p", {}, problem), element("div", { class: "buttons" }, buttons));
}

// Once for each tab. They stay under Progress.
const unreadWarnings = () => (state.progress?.warnings ?? []).filter((warning) => !sessionStorage.getItem(warning));

function warnings(unread) {
  const dismiss = () => {
    for (const warning of unread) sessionStorage.setItem(warning, "read");
    show();
  };
  return notice("Read this first", element("ul", {}, unread.map((line) => element("li", {}, line))), button("Dismiss", dismiss));
}
