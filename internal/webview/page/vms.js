// The host's VMs. They are asked for only when the list opens.

import { byId, make } from "./dom.js";
import { ask, switchTo } from "./link.js";
import { describe } from "./notice.js";
import { status } from "./status.js";

const menu = byId("vm-menu"), list = byId("vms"), note = byId("vms-note");

/** @param {VMRow} row */
function item({ vm, owner, state, mayUse }) {
  const onclick = () => {
    menu.hidePopover();
    switchTo(vm);
  };
  const whose = owner ? `${owner}${mayUse ? "" : " · not yours"}` : "no owner";
  return make("li", {}, make("button", { disabled: !mayUse, ariaCurrent: String(vm.toLowerCase() === status.vm.toLowerCase()), onclick },
    make("b", {}, vm), make("span", { className: "quiet" }, whose), make("span", { className: `badge ${state}` }, state)));
}

menu.addEventListener("toggle", async () => {
  list.replaceChildren();
  if (!menu.matches(":popover-open")) return;
  note.textContent = "Asking the host…";
  try {
    const { vms = [] } = await ask({ type: "vms" });
    list.replaceChildren(...vms.map(item));
    note.textContent = vms.length ? "" : "There are none.";
  } catch (problem) {
    note.textContent = describe(/** @type {Problem} */ (problem));
  }
});
