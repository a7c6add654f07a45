// The mouse's reports go to the server as they are. It makes whole clicks and drags of them.

import { byId } from "./dom.js";
import { focusKeys, takeModifiers } from "./keyboard.js";
import { send } from "./link.js";
import { reachesGuest } from "./picker.js";
import { placeOnScreen, pointOf, slack } from "./screen.js";
import { takesInput } from "./status.js";

const screen = byId("screen");
const buttonNames = /** @type {const} */ (["left", "middle", "right"]);
/** A touchpad scrolls by so many pixels for each notch of a wheel. */
const pixelsPerNotch = 50, linesPerNotch = 3, mostNotches = 20;
const turned = { x: 0, y: 0 };
/** Says that the button which is down went to the guest, and not to a pick. */
let isPressed = false;

/** @param {MouseEvent} event @param {MouseDetail} detail */
const report = (event, detail) => send({ type: "mouse", at: pointOf(event), slack: slack(), ...detail });

screen.addEventListener("pointerdown", event => {
  const button = buttonNames[event.button];
  isPressed = reachesGuest() && button !== undefined;
  if (!isPressed) return;
  screen.setPointerCapture(event.pointerId); // a drag may end beside the screen
  focusKeys();
  placeOnScreen(byId("keys"), pointOf(event)); // an input method opens its window there
  report(event, { action: "press", button, modifiers: takeModifiers(event) });
});
screen.addEventListener("pointerup", event => {
  const button = buttonNames[event.button];
  if (isPressed && button && reachesGuest()) report(event, { action: "release", button, modifiers: takeModifiers(event) });
  isPressed = false;
});
screen.addEventListener("pointermove", event => {
  if (reachesGuest() && document.body.dataset.control === "you") report(event, { action: "motion" });
});
// The browser would move the focus, paste X11's selection, or open its own menu.
for (const name of ["mousedown", "mouseup", "auxclick", "contextmenu"]) {
  screen.addEventListener(name, event => { if (takesInput()) event.preventDefault(); });
}

/**
 * @param {number} delta
 * @param {number} mode
 * @param {number | undefined} wheelDelta is 120 for each notch of a real wheel, however far that scrolls.
 */
function notchesOf(delta, mode, wheelDelta) {
  if (mode !== WheelEvent.DOM_DELTA_PIXEL) return mode === WheelEvent.DOM_DELTA_LINE ? delta / linesPerNotch : delta;
  return wheelDelta && wheelDelta % 120 === 0 ? -wheelDelta / 120 : delta / pixelsPerNotch;
}

screen.addEventListener("wheel", event => {
  if (!reachesGuest()) return;
  event.preventDefault();
  const { deltaMode, deltaX, deltaY, wheelDeltaX, wheelDeltaY } = /** @type {WheelEvent & {wheelDeltaX?: number, wheelDeltaY?: number}} */ (event);
  const across = notchesOf(deltaX, deltaMode, wheelDeltaX), down = notchesOf(deltaY, deltaMode, wheelDeltaY);
  const held = takeModifiers(event), modifiers = held.filter(modifier => modifier !== "shift");
  const isSideways = held.includes("shift"); // which some systems have already made it
  const axes = /** @type {const} */ ([["x", isSideways ? across || down : across, "left", "right"], ["y", isSideways ? 0 : down, "up", "down"]]);
  for (const [axis, notches, back, forward] of axes) {
    turned[axis] = notches * turned[axis] < 0 ? notches : turned[axis] + notches;
    const whole = Math.trunc(turned[axis]);
    turned[axis] -= whole;
    for (let i = 0; i < Math.min(Math.abs(whole), mostNotches); i++) report(event, { action: "scroll", wheel: whole < 0 ? back : forward, modifiers });
  }
}, { passive: false });
