// Text comes from a hidden textarea's events, so that input methods, dead keys and
// emoji work. Only chords and named keys come from keydown, and each is sent whole.

import { button, buttons, byId } from "./dom.js";
import { ask, on, send } from "./link.js";
import { complain, copy } from "./notice.js";
import { reachesGuest } from "./picker.js";
import { takesInput } from "./status.js";

const keys = byId("keys", HTMLTextAreaElement), screen = byId("screen");
const holds = buttons("[data-hold]");
const isMac = /Mac|iP/.test(navigator.platform);
/** As in the command line. */
const longestText = 100_000;

/** @type {Record<string, string>} */
const namedKeys = {
  Enter: "return", Tab: "tab", Escape: "esc", Backspace: "backspace", Delete: "fwd-delete", Insert: "insert",
  Home: "home", End: "end", PageUp: "page-up", PageDown: "page-down", ContextMenu: "menu",
  ArrowUp: "up", ArrowDown: "down", ArrowLeft: "left", ArrowRight: "right",
  ...Object.fromEntries(Array.from({ length: 16 }, (_, i) => [`F${i + 1}`, `f${i + 1}`])),
};

/** Says that the guest's clipboard is newer than the person's own, which only changes outside the screen. */
let copiedInGuest = false;

/** The modifiers that are down, and those that the buttons hold, which this lets go of. @param {KeyboardEvent | MouseEvent} event */
export function takeModifiers(event) {
  const down = { shift: event.shiftKey, alt: event.altKey, ctrl: event.ctrlKey, cmd: event.metaKey };
  for (const hold of holds) {
    down[/** @type {Modifier} */ (hold.dataset.hold)] ||= hold.ariaPressed === "true";
    hold.ariaPressed = "false";
  }
  return /** @type {Modifier[]} */ (Object.keys(down)).filter(modifier => down[modifier]);
}

/** Ends any composition first, so that its text comes before what follows. */
export function focusKeys() {
  if (keys.classList.contains("composing")) keys.blur();
  keys.focus({ preventScroll: true });
}

/** @param {string} key @param {Modifier[]} modifiers */
function press(key, modifiers) {
  if (reachesGuest()) send({ type: "key", key, modifiers });
}

/** @param {"text" | "paste"} type @param {string} text */
function type(type, text) {
  keys.value = "";
  if (text.length > 2 * longestText || [...text].length > longestText) {
    complain({ message: `nothing was sent: the text is over the limit of ${longestText.toLocaleString("en")} characters` });
  } else if (text && reachesGuest()) {
    send({ type, text });
  }
}

/** @param {KeyboardEvent} event */
function typesCharacter(event) {
  // AltGr can look like Ctrl+Alt, and a Mac's Option types characters.
  const isChord = event.metaKey || !event.getModifierState("AltGraph") && (event.ctrlKey || event.altKey && !isMac);
  return [...event.key].length === 1 && !isChord && !holds.some(hold => hold.ariaPressed === "true");
}

/** A layout with no Latin letters has its shortcuts where the US layout does. @param {KeyboardEvent} event */
function keyOf({ key, code }) {
  if (key === " ") return "space";
  if (/^[!-~]$/.test(key)) return key.toLowerCase();
  return namedKeys[key] ?? ([...key].length === 1 ? /^(?:Key|Digit)(.)$/.exec(code)?.[1].toLowerCase() : undefined);
}

/** Whether it is a letter's shortcut on the person's own system. @param {KeyboardEvent} event @param {string} letter */
const isShortcut = (event, letter) => keyOf(event) === letter && (isMac ? event.metaKey : event.ctrlKey) && !event.altKey && !event.shiftKey;

/**
 * A symbol stands for the key that types it, with Shift if that takes Shift. With Cmd, a Mac may give the unshifted one.
 * @param {KeyboardEvent} event @param {string} key
 */
const includesShift = (event, key) => event.shiftKey && (event.metaKey ? /^[~!@#$%^&*()_+{}|:"<>?]$/ : /^[^a-z]$/).test(key);

keys.addEventListener("keydown", event => {
  const key = keyOf(event);
  const isComposing = event.isComposing || event.keyCode === 229; // Safari gives only the code
  if (isComposing || !key || typesCharacter(event) || isShortcut(event, "v") && !copiedInGuest) return;
  event.preventDefault();
  if (event.ctrlKey && (key === "]" || key === "f6")) {
    screen.focus();
  } else if (event.ctrlKey && key === "\\") {
    if (takesInput()) send({ type: "handBack" });
  } else {
    copiedInGuest ||= isShortcut(event, "c") || isShortcut(event, "x");
    press(key, takeModifiers(event).filter(modifier => modifier !== "shift" || !includesShift(event, key)));
  }
});

keys.addEventListener("input", event => {
  if (!(/** @type {InputEvent} */ (event).isComposing)) type("text", keys.value);
});
keys.addEventListener("compositionstart", () => keys.classList.add("composing"));
keys.addEventListener("compositionend", event => {
  keys.classList.remove("composing");
  type("text", event.data);
});
keys.addEventListener("paste", event => {
  event.preventDefault();
  const text = event.clipboardData?.getData("text/plain");
  if (text) type("paste", text);
  else press("v", [isMac ? "cmd" : "ctrl"]);
});

const hint = byId("hint");
keys.onfocus = () => { hint.textContent = "Ctrl+] leaves the screen · Ctrl+\\ hands back"; };
keys.onblur = () => hint.replaceChildren();
screen.onfocus = () => { hint.textContent = takesInput() ? "Enter starts typing into the guest" : ""; };
screen.onblur = () => hint.replaceChildren();
// Tab stops at the screen, and enters it only with Enter, or the next Tab would take control.
screen.addEventListener("keydown", event => {
  if (event.target !== screen || event.key !== "Enter" || !takesInput()) return;
  event.preventDefault();
  focusKeys();
});
keys.addEventListener("blur", () => { copiedInGuest = false; }); // which also comes when the window loses the focus
on("welcome", () => { copiedInGuest = false; });

for (const hold of holds) {
  hold.onclick = () => {
    hold.ariaPressed = String(hold.ariaPressed !== "true");
    focusKeys();
  };
}
for (const chord of buttons("[data-chord]")) {
  chord.onclick = () => {
    const modifiers = String(chord.dataset.chord).split("+"), key = String(modifiers.pop());
    byId("key-menu").hidePopover();
    focusKeys();
    press(key, /** @type {Modifier[]} */ (modifiers));
  };
}
button("copy-clipboard").onclick = () => {
  const text = ask({ type: "clipboard" }).then(reply => reply.text ?? Promise.reject({ message: "the guest's clipboard holds no text" }));
  copy(text, copied => `Copied ${[...copied].length.toLocaleString("en")} characters from the guest`);
};
