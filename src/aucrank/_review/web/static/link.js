// The link to the server. One request at a time delivers the outbox and brings back what has changed, so the state
// always reflects every decision that has left the outbox.

import * as outbox from "./outbox.js";

const ACTIONS_AT_ONCE = 20;
const SOON_MS = 120, IDLE_MS = 1500, PATIENCE_MS = 20_000;

// The last that the server said, and `trouble` while it cannot be reached: "lost", "moved" or "failing".
export const state = { stage: "loading", rows: [] };
export const changes = new EventTarget();

// The folder of the page's address is the token.
let base = location.pathname.replace(/[^/]*$/, "");
let wake = () => {};

export async function request(route, body, signal) {
  const response = await fetch(`${base}api/${route}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body, (_, value) => value?.toWellFormed?.() ?? value),
    // Under the page's own policy, some browsers would send no Origin either. This one still keeps the token out.
    referrerPolicy: "strict-origin",
    signal,
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response;
}

export const explain = (error) => (error.status ? error.message : "The review is not answering.");

// Resolves once the outbox is delivered, or cannot be.
export async function delivered() {
  while (outbox.waiting().length && !state.trouble) {
    await new Promise((resolve) => changes.addEventListener("change", resolve, { once: true }));
  }
}

async function exchange() {
  const actions = state.stage === "loading" ? [] : outbox.waiting().slice(0, ACTIONS_AT_ONCE);
  const body = { version: state.version ?? null, actions: actions.map(({ id, ...sent }) => sent) };
  const { outcomes, ...news } = await (await request("sync", body, AbortSignal.timeout(PATIENCE_MS))).json();
  Object.assign(state, news, { trouble: null });
  if (state.project) outbox.open(state.project);
  for (const action of actions.filter((sent) => sent.token in outcomes)) {
    const refusal = outcomes[action.token];
    if (refusal) outbox.keep({ ...action, ...refusal });
    else outbox.remove(action);
  }
}

// A restarted review has a new token. A tab that was opened with it tells the older tabs of the same project.
const tabs = new BroadcastChannel("aucrank");
tabs.onmessage = ({ data }) => {
  if (!state.project || data.project !== state.project) return;
  if (!data.base && !state.trouble) tabs.postMessage({ project: state.project, base });
  if (data.base && data.base !== base && state.trouble) {
    base = data.base;
    history.replaceState(null, "", base + location.hash);
    wake();
  }
};

export async function run() {
  outbox.changes.addEventListener("change", () => wake());
  document.addEventListener("visibilitychange", () => wake());
  for (;;) {
    try {
      await exchange();
    } catch (error) {
      const trouble = error.status === 403 ? "moved" : error.status ? "failing" : "lost";
      Object.assign(state, { trouble, cause: error.message });
      if (trouble === "moved") tabs.postMessage({ project: state.project });
    }
    changes.dispatchEvent(new Event("change"));
    const isOpen = !state.trouble && state.stage !== "loading" && state.stage !== "failed";
    if (isOpen && outbox.waiting().length) continue;
    await new Promise((resolve) => {
      wake = resolve;
      setTimeout(resolve, state.busy && !state.trouble ? SOON_MS : IDLE_MS);
    });
  }
}
