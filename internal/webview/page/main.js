import { buttons, byId } from "./dom.js";
import { setInspecting } from "./inspector.js";
import { connect } from "./link.js";
import { stopPicking } from "./recorder.js";
import "./pointer.js";
import "./run.js";
import "./steps.js";
import "./vms.js";

const tabs = buttons("[role=tab]");

/** @param {HTMLButtonElement} chosen */
function select(chosen) {
  for (const tab of tabs) {
    tab.ariaSelected = String(tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    byId(String(tab.getAttribute("aria-controls"))).hidden = tab !== chosen;
  }
  stopPicking();
  setInspecting(chosen.id === "tab-inspect");
}

for (const tab of tabs) {
  tab.onclick = () => select(tab);
  tab.onkeydown = ({ key }) => {
    const shown = tabs.filter(other => other.offsetParent), by = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const next = by && shown.at((shown.indexOf(tab) + by) % shown.length);
    if (!next) return;
    next.focus();
    select(next);
  };
}
select(tabs[0]);
connect();
