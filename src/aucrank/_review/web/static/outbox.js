// Decisions and undos that the server has not yet acknowledged. They outlast a reload, the tab and the server.
// Each has a storage key of its own, so that two tabs never overwrite each other's. Any tab may send any of them,
// and send it again: its token keeps the server from recording it twice.

let prefix = null;
export const changes = new EventTarget();
const announce = () => changes.dispatchEvent(new Event("change"));
addEventListener("storage", announce);

export function open(project) {
  prefix = `aucrank ${project} `;
}

function all() {
  const names = Object.keys(localStorage).filter((name) => prefix && name.startsWith(prefix));
  return names.flatMap((name) => JSON.parse(localStorage.getItem(name)) ?? []).sort((a, b) => a.order - b.order);
}

// Those that are on their way, and those that the server refused, which stay until the user says what to do.
export const waiting = () => all().filter((action) => !action.problem);
export const refused = () => all().filter((action) => action.problem);

// Throws if the browser cannot keep it, so the caller does not move on.
export function add(details) {
  const action = { ...details, token: crypto.randomUUID(), order: (all().at(-1)?.order ?? 0) + 1 };
  keep(action);
  return action;
}

export function keep(action) {
  localStorage.setItem(prefix + action.token, JSON.stringify(action));
  announce();
}

export function remove(action) {
  localStorage.removeItem(prefix + action.token);
  announce();
}
