import { button, byId, commandLine, make } from "./dom.js";
import { ask, on } from "./link.js";
import { complain, copyCommand, describe, notify } from "./notice.js";
import { inspect, setPicker } from "./picker.js";
import { outline } from "./screen.js";

const locator = byId("locator", HTMLInputElement), note = byId("inspect-note"), list = byId("controls");
const typingPause = 250, searchGap = 1000, mostListed = 10;
let timer = 0, searches = 0;
let isOpen = false, isPointing = false;

/** @param {Control} control */
function card({ role, label, id, value, states, locator, fragile, commands }) {
  const facts = { Role: role, Label: label, Value: value, ID: id, State: states?.join(", "), Locator: locator || "none", Fragile: fragile };
  const rows = Object.entries(facts).flatMap(([name, fact]) => (fact ? [make("dt", {}, name), make("dd", {}, name === "Locator" ? make("code", {}, ...commandLine(fact)) : fact)] : []));
  const copiers = (commands ?? []).map(command => make("button", { title: "Copy", onclick: () => copyCommand(command) }, ...commandLine(command)));
  return make("li", {}, make("dl", {}, ...rows), ...copiers);
}

/** @param {Control[]} controls @param {string} summary */
function show(controls, summary) {
  note.textContent = summary;
  const shown = JSON.stringify(controls); // a list that is drawn anew loses the focus
  if (list.dataset.shown !== shown) list.replaceChildren(...controls.slice(0, mostListed).map(card));
  list.dataset.shown = shown;
}

/** @param {Problem} problem */
function fail(problem) {
  show([], describe(problem));
  outline([]);
}

/** @param {Inspection} found */
function summarize({ count, gap }) {
  if (count === 0 && !gap && !locator.value.includes("--window")) return "0 matches in the front window; --window TITLE searches another";
  const matches = count === 1 ? "1 match" : `${count} matches`;
  return matches + (count > mostListed ? `, of which the first ${mostListed} are listed` : "") + (gap && `; ${gap}`);
}

async function search() {
  clearTimeout(timer);
  timer = 0;
  const number = ++searches, text = locator.value.trim();
  const isWanted = () => number === searches && isOpen && !isPointing;
  if (!text || !isWanted()) return;
  try {
    const found = await inspect({ text });
    if (!isWanted()) return;
    show(found.controls, summarize(found));
    outline(found.controls);
  } catch (problem) {
    if (isWanted()) fail(/** @type {Problem} */ (problem));
  }
}

/** @param {number} delay */
function searchIn(delay) {
  clearTimeout(timer);
  timer = setTimeout(search, delay);
}

/** @param {boolean} open */
export function setInspecting(open) {
  isOpen = open;
  isPointing = false;
  setPicker(open ? {
    pick: at => copyCommand(inspect({ at }).then(({ controls }) => controls[0]?.commands?.[0] ?? `click ${at.x} ${at.y}`)),
    show: ({ controls, gap }) => { isPointing = true; show(controls, gap); },
    fail,
    leave: () => { isPointing = false; search(); },
  } : undefined);
  search();
}

locator.oninput = () => {
  isPointing = false;
  searches++;
  if (locator.value.trim()) return searchIn(typingPause);
  show([], "");
  outline([]);
};
byId("locator-form").onsubmit = event => {
  event.preventDefault();
  search();
};
// The matches move with the screen.
on("frame", () => { if (isOpen && !timer) searchIn(searchGap); });
on("script", script => { button("expect-locator").hidden = !script.on; });
button("expect-locator").onclick = () => ask({ type: "expect", text: locator.value }).then(() => notify("Added an expect to the recording"), complain);
