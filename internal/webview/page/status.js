// What the page is connected to, who has control, and why there is no picture.

import { button, byId } from "./dom.js";
import { on, send } from "./link.js";
import { complain } from "./notice.js";

export const status = { vm: "", host: "", readOnly: false, isLive: false };

const control = button("control");
const controllers = { agents: "Agents have control", you: "You have control", other: "Another person has control" };
let serverHasEnded = false, isBooting = false;
/** @type {ServerEvents["outage"] | undefined} */
let outage;

export const takesInput = () => status.isLive && !status.readOnly;

/** @param {Controller | undefined} who */
function showController(who) {
  document.body.dataset.control = who ?? "";
  byId("controller").textContent = who ? controllers[who] : "Not connected";
  control.textContent = who === "you" ? "Hand back" : "Take control";
  control.disabled = who === undefined || who === "other";
}

/** @param {string} title @param {string} [message] @param {string[]} advice */
function showOutage(title, message = "", ...advice) {
  status.isLive = false;
  showController(undefined);
  byId("outage").hidden = false;
  byId("outage-title").textContent = title;
  byId("outage-message").textContent = message;
  byId("outage-fix").textContent = advice.filter(Boolean).join("\n");
}

on("welcome", ({ vm, host, readOnly }) => {
  Object.assign(status, { vm, host, readOnly });
  serverHasEnded = false;
  outage = undefined;
  document.title = `${vm} · tart-remote`;
  document.body.classList.toggle("read-only", readOnly);
  byId("behind").hidden = true;
  byId("read-only").hidden = !readOnly;
  byId("vm-name").textContent = vm;
  byId("host-name").textContent = host && `on ${host}`;
  showOutage(`Connecting to ${vm}`);
});

function explainOutage() {
  if (!outage) return;
  const { cause, message, fix } = outage;
  if (isBooting && cause !== "link") return showOutage("The run is starting its VM", "", "The screen shows once it is up.");
  const titles = {
    stopped: `${status.vm} is not running`, refused: `You may not use ${status.vm}`,
    link: `The link to ${status.host || status.vm} is lost`, screen: "The screen cannot be captured",
  };
  showOutage(titles[cause], message, fix, "The page reconnects by itself.");
}

on("outage", next => {
  outage = next;
  explainOutage();
});
on("run", ({ report }) => {
  isBooting = report?.booting ?? false;
  explainOutage();
});

on("closed", ({ cause, reason }) => {
  outage = undefined;
  serverHasEnded ||= cause === "ended";
  if (cause === "refused") {
    showOutage("This address does not open the viewer", reason, "Open the whole address that tart-remote printed. Each start prints a new one.");
  } else if (serverHasEnded) {
    showOutage("The viewer has ended", "The command that served this page is no longer running.", "Start it again, and open the address that it prints.");
  } else {
    showOutage("The viewer cannot be reached", "Its command was killed, or the way to it is cut.", "The page reconnects by itself.");
  }
});

on("frame", () => {
  status.isLive = true;
  outage = undefined;
  byId("outage").hidden = true;
});
on("control", showController);
on("behind", isBehind => { byId("behind").hidden = !isBehind; });
on("notice", complain);

control.onclick = () => {
  const takes = document.body.dataset.control !== "you";
  send({ type: takes ? "take" : "handBack" });
  if (takes) byId("keys").focus({ preventScroll: true });
};
