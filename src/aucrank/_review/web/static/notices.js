// What must not go unseen: a lost connection, decisions that are not saved, and faults.

import { ANSWERS, count, element, fill, find, plural, write } from "./dom.js";
import { explain, state } from "./link.js";
import * as outbox from "./outbox.js";

let fault = null, drawn = null;

for (const kind of ["error", "unhandledrejection"]) {
  addEventListener(kind, (event) => {
    const error = event.error ?? event.reason;
    fault = error?.name === "QuotaExceededError" ? "The browser's storage is full." : error?.status || state.trouble ? explain(error) : String(error);
    show();
  });
}

const describe = ({ id, answer, note }) => (answer ? `${ANSWERS[answer]} for ${id}${note ? ` (${note})` : ""}` : `Undo for ${id}`);
const button = (words, onclick) => element("button", { onclick }, words);
const notice = (title, ...children) => element("section", { class: "warnings" }, element("h2", {}, title), ...children);

export function show() {
  const waiting = outbox.waiting(), refused = outbox.refused(), unsaved = waiting.length + refused.length;
  const isStuck = state.trouble || refused.length;
  write(find("#saved"), !state.project ? "" : !unsaved ? "All saved" : isStuck ? `${count(unsaved)} not saved` : "Saving…");
  const content = JSON.stringify([state.trouble, state.trouble && [state.cause, waiting], refused, state.failure, fault]);
  if (content === drawn) return;
  drawn = content;
  fill(
    find("#notices"),
    state.trouble && connection(waiting),
    refused.map(refusal),
    state.failure && notice("The model could not be refitted", element("p", {}, `${state.failure} Your decisions are still saved.`)),
    fault && notice("That did not work", element("p", {}, fault), button("Dismiss", () => ((fault = null), show()))),
  );
}

function connection(waiting) {
  const [title, ...advice] = {
    lost: ["The connection is lost", "If the review has ended, start it again: ", element("code", {}, state.resume ?? "aucrank review")],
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
  const again = () => outbox.keep({ ...details, was: now === undefined ? details.was : now });
  const buttons = action.answer
    ? [button(`Save ${ANSWERS[action.answer]} anyway`, again), button("Discard it", () => outbox.remove(action))]
    : [button("Dismiss", () => outbox.remove(action))];
  return notice(`Not saved: ${describe(action)}`, element("p", {}, problem), element("div", { class: "buttons" }, buttons));
}
