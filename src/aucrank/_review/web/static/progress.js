// Progress: whether one can stop, the figures, and the curve of finds against checks. The server words all of it.

import { count, element, fill, find, shape } from "./dom.js";
import { state } from "./link.js";

const WIDTH = 340, HEIGHT = 250;
let drawn = null;

export function show() {
  const progress = state.progress;
  if (!progress || progress === drawn) return;
  drawn = progress;
  fill(find("#verdict"), progress.verdict);
  fill(find("#figures"), progress.figures.map(([figure, words]) => element("div", {}, element("b", {}, figure), words)));
  fill(find("#account"), progress.account.join(" "));
  fill(find("#curve"), curve(progress));
  fill(find("#warnings ul"), progress.warnings.map((line) => element("li", {}, line)));
  find("#warnings").hidden = !progress.warnings.length;
}

export const focus = () => find("#progress h2").focus();

// From 0 to at least `most`, in up to five whole and round steps.
function ticks(most) {
  const reach = Math.max(most, 4), power = 10 ** Math.floor(Math.log10(reach / 5));
  const step = [1, 2, 5, 10].map((size) => size * power).find((size) => 5 * size >= reach);
  return Array.from({ length: Math.ceil(reach / step) + 1 }, (_, place) => place * step);
}

function curve({ steps, checked, found }) {
  const across = ticks(checked), up = ticks(found);
  const x = (checks) => (WIDTH * checks) / across.at(-1), y = (finds) => HEIGHT * (1 - finds / up.at(-1));
  const name = `${count(found)} found in ${count(checked)} checks`;
  return shape(
    "svg", { viewBox: `-58 -12 ${WIDTH + 78} ${HEIGHT + 58}`, role: "img", "aria-label": name },
    across.flatMap((tick) => [
      shape("path", { class: "grid", d: `M${x(tick)} 0V${HEIGHT}` }),
      shape("text", { x: x(tick), y: HEIGHT + 18 }, count(tick)),
    ]),
    up.flatMap((tick) => [
      shape("path", { class: "grid", d: `M0 ${y(tick)}H${WIDTH}` }),
      shape("text", { class: "y", x: -6, y: y(tick) + 4 }, count(tick)),
    ]),
    shape("polyline", { class: "curve", points: steps.map(([checks, finds]) => `${x(checks)},${y(finds)}`).join(" ") }),
    shape("circle", { id: "marker", r: 6, cx: x(checked), cy: y(found) }),
    shape("text", { x: WIDTH / 2, y: HEIGHT + 38 }, "Checks"),
    shape("text", { transform: `translate(-46 ${HEIGHT / 2}) rotate(-90)` }, "Positives found"),
  );
}
