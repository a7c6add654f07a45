// While a control is being picked, the screen outlines what the mouse is over, and sends no input.

import { byId } from "./dom.js";
import { ask } from "./link.js";
import { outline, pointOf } from "./screen.js";
import { takesInput } from "./status.js";

/**
 * @typedef {object} Picker
 * @property {(at: Point) => void} pick
 * @property {(found: Inspection) => void} [show]
 * @property {(problem: Problem) => void} [fail]
 * @property {() => void} [leave] is for when the mouse leaves the screen.
 */

const screen = byId("screen");
/** @type {Picker | undefined} */
let picker;
/** @type {Point | undefined} */
let pointedAt;
let isAsking = false;

export const reachesGuest = () => takesInput() && !picker;

/** @param {Picker | undefined} next */
export function setPicker(next) {
  picker = next;
  pointedAt = undefined;
  screen.classList.toggle("picking", picker !== undefined);
  outline([]);
}

/** @param {{at: Point} | {text: string}} what */
export const inspect = async what => /** @type {Inspection} */ ((await ask({ type: "inspect", ...what })).inspection);

/** Asks for one point at a time, since a reading can take longer than the mouse does. */
async function followMouse() {
  if (isAsking) return;
  isAsking = true;
  for (let asked; pointedAt && pointedAt !== asked;) {
    const askedFor = picker, isWanted = () => picker === askedFor && pointedAt;
    try {
      const found = await inspect({ at: asked = pointedAt });
      if (!isWanted()) continue;
      outline(found.controls);
      picker?.show?.(found);
    } catch (problem) {
      if (isWanted()) picker?.fail?.(/** @type {Problem} */ (problem));
    }
  }
  isAsking = false;
}

screen.addEventListener("pointermove", event => {
  if (!picker) return;
  pointedAt = pointOf(event);
  followMouse();
});
screen.addEventListener("pointerleave", () => {
  if (!picker) return;
  pointedAt = undefined;
  outline([]);
  picker.leave?.();
});
// The second half of a double click would come after the pick has ended, and go to the guest.
let pickedAt = -Infinity;
screen.addEventListener("pointerdown", event => {
  if (event.timeStamp - pickedAt < 400) event.stopImmediatePropagation();
}, { capture: true });
screen.addEventListener("click", event => {
  if (!picker) return;
  pickedAt = event.timeStamp;
  picker.pick(pointOf(event));
});
