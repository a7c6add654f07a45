// What each caller does, as it happens.

import { byId, commandLine, keepingEnd, make } from "./dom.js";
import { on } from "./link.js";
import { mark } from "./screen.js";

const list = byId("step-list");
const mostRows = 500;
/** Steps that come so soon after connecting had happened before. */
const historyTime = 500;
/** @type {Map<string, HTMLLIElement>} */
const rows = new Map();
let shownVM = "", connectedAt = Infinity;

/** @param {number} milliseconds */
const duration = milliseconds => (milliseconds < 1000 ? `${milliseconds} ms` : `${(milliseconds / 1000).toFixed(1)} s`);

/** @param {Activity} activity */
function row({ command, pid, line, began, milliseconds, marks, failure }) {
  const state = failure ? "failed" : milliseconds === null ? "running" : "done";
  // A command that is its own one step says nothing more as a caller.
  const caller = `${line.startsWith(`${command} `) || line === command ? "command line" : command} · pid ${pid}`;
  const item = make("li", { className: state, title: state },
    make("code", {}, ...commandLine(line)),
    make("span", { className: "quiet" }, milliseconds === null ? "running" : duration(milliseconds)),
    make("span", { className: "quiet caller" }, `${new Date(began).toLocaleTimeString()} · ${caller}`));
  if (failure) item.append(make("div", { className: "callout" }, ...commandLine(failure.message), make("p", { className: "quiet" }, failure.fix)));
  if (marks) {
    item.onpointerenter = () => mark(marks, false);
    item.onpointerleave = () => mark([], false);
  }
  return item;
}

on("activity", activity => keepingEnd(list, () => {
  const item = row(activity), before = rows.get(activity.id);
  if (before) before.replaceWith(item);
  else list.append(item);
  rows.set(activity.id, item);
  for (const [id, oldest] of [...rows].slice(0, -mostRows)) {
    oldest.remove();
    rows.delete(id);
  }
  if (activity.marks && performance.now() - connectedAt > historyTime) mark(activity.marks, true);
}));

/** Those that do end are sent again after a reconnection. */
function forgetRunning() {
  connectedAt = Infinity;
  for (const item of list.querySelectorAll(".running")) {
    item.className = "unknown";
    item.children[1].textContent = "outcome unknown";
  }
}

on("outage", forgetRunning);
on("closed", forgetRunning);
on("frame", () => { connectedAt = Math.min(connectedAt, performance.now()); });
on("welcome", ({ vm }) => {
  forgetRunning();
  if (vm === shownVM) return;
  shownVM = vm;
  rows.clear();
  list.replaceChildren();
});
