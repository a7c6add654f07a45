import { button, byId, commandLine, confirmed, followEnd, make } from "./dom.js";
import { focusKeys } from "./keyboard.js";
import { ask, on } from "./link.js";
import { complain, copy, notify } from "./notice.js";
import { setPicker } from "./picker.js";
import { status } from "./status.js";

const list = followEnd(byId("script")), toggle = button("recording"), target = byId("open-target", HTMLInputElement);
const pickers = { expect: button("add-expect"), hover: button("add-hover") };
/** @type {Script} It stays when the server has ended, so that it can still be saved. */
let script = { on: false, text: "", blocks: [] };

/** @param {Question} question */
const tell = question => ask(question).catch(complain);

/** @param {Block} block */
function row({ id, lines, wait, secret, mayChange }) {
  const all = lines.split("\n");
  const shown = all.map((line, i) => {
    const isWait = i < all.length - 1 && /^(wait|expect) /.test(line);
    const row = make("div", { className: line.startsWith("#") ? "comment" : isWait ? "wait" : "" }, ...commandLine(line));
    if (isWait && line === wait) row.append(make("button", { className: "small", title: "Do not wait for this", ariaLabel: `Remove ${line}`, onclick: () => tell({ type: "removeWait", block: id }) }, "✕"));
    return row;
  });
  const item = make("li", {}, make("pre", {}, ...shown));
  if (mayChange) {
    const title = secret ? "This may have been a password. Write it in the script as it was typed." : "Take this text from a variable";
    item.append(make("button", { className: "small", title, onclick: () => tell({ type: "secret", block: id, on: !secret }) }, secret ? "Not secret" : "Make secret"));
  }
  item.append(make("button", { className: "small", ariaLabel: `Remove ${all.at(-1)}`, title: "Remove", onclick: () => tell({ type: "remove", block: id }) }, "✕"));
  return item;
}

export function stopPicking() {
  if (!Object.values(pickers).some(picker => picker.ariaPressed === "true")) return;
  for (const picker of Object.values(pickers)) picker.ariaPressed = "false";
  notify("");
  setPicker(undefined);
}

/** @param {Script} next */
function show(next) {
  script = next;
  document.body.classList.toggle("recording", script.on);
  toggle.textContent = script.on ? "Stop recording" : "Start recording";
  for (const control of [...Object.values(pickers), target, button("open")]) control.disabled = !script.on;
  for (const id of ["download", "copy-script", "clear"]) button(id).disabled = script.blocks.length === 0;
  if (!script.on) stopPicking();
  const hadFocus = list.contains(document.activeElement);
  list.replaceChildren(...script.blocks.map(row));
  if (hadFocus) list.focus();
}

/** The script with all input so far, which the server may still be sending. */
const finished = () => ask({ type: "script" }).then(reply => reply.text ?? "", () => script.text);

for (const type of /** @type {const} */ (["expect", "hover"])) {
  pickers[type].onclick = () => {
    const starts = pickers[type].ariaPressed !== "true";
    stopPicking();
    if (!starts) return;
    pickers[type].ariaPressed = "true";
    notify("Click a control on the screen. Esc cancels.");
    setPicker({
      pick: at => {
        stopPicking();
        tell({ type, at });
      },
    });
  };
}
addEventListener("keydown", event => { if (event.key === "Escape") stopPicking(); });

toggle.onclick = () => tell({ type: "record", on: !script.on });
byId("open-form").onsubmit = event => {
  event.preventDefault();
  notify(`Opening ${target.value}`);
  // Only then, or keys that are meant for the app would go to whatever is in front.
  ask({ type: "open", text: target.value }).then(() => {
    target.value = "";
    focusKeys();
  }, complain);
};
button("download").onclick = async () => {
  const href = URL.createObjectURL(new Blob([await finished()], { type: "application/octet-stream" }));
  make("a", { href, download: `${status.vm}.steps` }).click();
  URL.revokeObjectURL(href);
};
button("copy-script").onclick = () => copy(finished(), () => "Copied the script");
confirmed(button("clear"), "Clear it all?", () => tell({ type: "clear" }));
on("script", show);
show(script);
