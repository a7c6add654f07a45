// What each caller does, as it happens.

import { byId, commandLine, followEnd, make } from "./dom.js";
import { on } from "./link.js";
import { mark } from "./screen.js";

const list = followEnd(byId("step-list"));
const mostRows = 200, clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
/** @type {Map<string, HTMLLIElement>} */
const rows = new Map();
let shownVM = "";
/** The first steps of a connection had happened before it. */
let isHistory = true;
/** @type {Point[] | null} Where the last step would act if it were approved. That stays marked while the run waits. */
let heldAt = null;
let awaitsApproval = false;

/** @param {number} milliseconds */
const duration = milliseconds => (milliseconds < 1000 ? `${milliseconds} ms` : `${(milliseconds / 1000).toFixed(1)} s`);

/** @param {Activity} activity */
function row({ command, pid, line, began, milliseconds, marks, failure, needsApproval }) {
  const state = needsApproval ? "held" : failure ? "failed" : milliseconds === null ? "running" : "done";
  // A command that is its own one step says nothing more as a caller.
  const caller = `${line.startsWith(`${command} `) || line === command ? "command line" : command} · pid ${pid}`;
  const item = make("li", { className: state, title: state },
    make("code", {}, ...commandLine(line)),
    make("span", { className: "quiet" }, needsApproval ? "needs approval" : milliseconds === null ? "running" : duration(milliseconds)),
    make("span", { className: "quiet caller" }, `${clock.format(new Date(began))} · ${caller}`));
  if (failure && !needsApproval) item.append(make("div", { className: "callout" }, ...commandLine(failure.message), make("p", { className: "quiet" }, failure.fix)));
  if (marks) {
    item.onpointerenter = () => mark(marks, false);
    item.onpointerleave = () => mark([], false);
  }
  return item;
}

/** @param {Activity} activity */
function add(activity) {
  const item = row(activity), before = rows.get(activity.id);
  if (before) before.replaceWith(item);
  else list.append(item);
  rows.set(activity.id, item);
  if (rows.size > mostRows) {
    const [[id, oldest]] = rows;
    oldest.remove();
    rows.delete(id);
  }
}

on("activities", activities => {
  activities.forEach(add);
  const aimed = activities.findLast(activity => activity.marks);
  if (aimed?.marks && !isHistory) mark(aimed.marks, true);
  if (aimed) heldAt = aimed.needsApproval ? aimed.marks : null;
  if (heldAt && awaitsApproval) mark(heldAt, false);
  isHistory = false;
});

on("run", ({ report }) => {
  const awaited = awaitsApproval;
  awaitsApproval = report?.pause?.risk !== undefined;
  if (heldAt && awaitsApproval !== awaited) mark(awaitsApproval ? heldAt : [], false);
});

/** Those that do end are sent again after a reconnection. */
function forgetRunning() {
  isHistory = true;
  for (const item of list.querySelectorAll(".running")) {
    item.className = "unknown";
    item.children[1].textContent = "outcome unknown";
  }
}

on("outage", forgetRunning);
on("closed", forgetRunning);
on("welcome", ({ vm }) => {
  forgetRunning();
  if (vm === shownVM) return;
  shownVM = vm;
  heldAt = null;
  rows.clear();
  list.replaceChildren();
});
