// The picture of the guest's screen, and what is drawn over it.

import { button, byId, make } from "./dom.js";
import { connect, on, send } from "./link.js";

const viewport = byId("viewport"), screen = byId("screen"), zoom = button("zoom");
const canvas = byId("canvas", HTMLCanvasElement);
const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
/** The guest's pixels. Patches go here, and the canvas shows a scaled copy. */
const guest = new OffscreenCanvas(0, 0);
const guestContext = /** @type {OffscreenCanvasRenderingContext2D} */ (guest.getContext("2d", { alpha: false }));
let drawing = Promise.resolve();
const markTime = 3000;
let owesDrawn = false, unmarking = 0;
/** @type {PointerEvent | undefined} */
let lastMove;

/** Gives the canvas one pixel for each of the display's, so that only we scale, and only once. */
function layOut() {
  if (!guest.width) return;
  const padding = 2 * parseFloat(getComputedStyle(viewport).paddingLeft);
  const fitted = Math.min(1, (viewport.offsetWidth - padding) / guest.width, (viewport.offsetHeight - padding) / guest.height);
  const scale = (zoom.ariaPressed === "true" ? 1 : fitted) * devicePixelRatio;
  canvas.width = Math.max(1, Math.floor(guest.width * scale));
  canvas.height = Math.max(1, Math.floor(guest.height * scale));
  screen.style.width = `${canvas.width / devicePixelRatio}px`;
  screen.style.height = `${canvas.height / devicePixelRatio}px`;
  context.imageSmoothingEnabled = !Number.isInteger(scale);
  context.imageSmoothingQuality = scale < 0.5 ? "high" : "low"; // which above a half is both sharper and quicker
  paint({ x: 0, y: 0, width: guest.width, height: guest.height });
}

/** @param {Rect} changed */
function paint({ x, y, width, height }) {
  const scale = canvas.width / guest.width, bleed = 4;
  context.save();
  context.beginPath();
  context.rect(Math.floor(x * scale) - bleed, Math.floor(y * scale) - bleed, Math.ceil(width * scale) + 2 * bleed, Math.ceil(height * scale) + 2 * bleed);
  context.clip();
  context.drawImage(guest, 0, 0, canvas.width, canvas.height);
  context.restore();
}

/** @param {LinkEvents["frame"]} frame */
async function draw({ screen: size, at, patch }) {
  const bitmap = await createImageBitmap(patch, { colorSpaceConversion: "none" });
  if (guest.width !== size.width || guest.height !== size.height) {
    Object.assign(guest, size);
    byId("stage").style.setProperty("--shape", `${size.width} / ${size.height}`);
    layOut();
  }
  guestContext.drawImage(bitmap, at.x, at.y);
  paint({ ...at, width: bitmap.width, height: bitmap.height });
  bitmap.close();
  owesDrawn = true;
  askForNext();
}

/** A tab that nobody sees gets no frames. */
function askForNext() {
  if (owesDrawn && !document.hidden) owesDrawn = !send({ type: "drawn" });
}

/** The guest's point under the mouse, which may lie beside the screen. @param {MouseEvent} event @returns {Point} */
export function pointOf(event) {
  // A wheel's event and a click's have only whole pixels.
  const isRounded = lastMove && Math.abs(lastMove.clientX - event.clientX) < 1 && Math.abs(lastMove.clientY - event.clientY) < 1;
  const { clientX, clientY } = isRounded && !event.type.startsWith("pointer") ? /** @type {PointerEvent} */ (lastMove) : event;
  const box = canvas.getBoundingClientRect();
  return { x: Math.floor((clientX - box.left) * guest.width / box.width), y: Math.floor((clientY - box.top) * guest.height / box.height) };
}

/** How many of the guest's points a hand may slip within a click. */
export const slack = () => Math.ceil(3 * guest.width / canvas.getBoundingClientRect().width);

/** @param {HTMLElement} element @param {Point & Partial<Size>} place */
export function placeOnScreen(element, { x, y, width, height }) {
  const percent = (/** @type {number} */ part, /** @type {number} */ whole) => `${100 * part / whole}%`;
  Object.assign(element.style, { left: percent(x, guest.width), top: percent(y, guest.height) });
  if (width && height) Object.assign(element.style, { width: percent(width, guest.width), height: percent(height, guest.height) });
  return element;
}

/** @param {Point[]} points @param {boolean} briefly */
export function mark(points, briefly) {
  byId("marks").replaceChildren(...points.map(point => placeOnScreen(make("div", {}), point)));
  clearTimeout(unmarking);
  if (briefly) unmarking = setTimeout(() => mark([], false), markTime);
}

/** Outlines those that are in view. One alone also gets its role and label. @param {Control[]} controls */
export function outline(controls) {
  const inView = controls.filter(({ frame, states }) => frame.width > 0 && frame.height > 0 && !states?.includes("offscreen"));
  byId("outlines").replaceChildren(...inView.map(({ frame, role, label }) => {
    const box = make("div", { className: frame.y < guest.height / 20 ? "at-top" : "" });
    if (controls.length === 1) box.append(make("span", {}, `${role} ${label}`));
    return placeOnScreen(box, frame);
  }));
}

on("frame", frame => { drawing = drawing.then(() => draw(frame)).catch(connect); }); // a patch that is missing spoils every later one
on("welcome", ({ vm }) => {
  if (vm !== canvas.dataset.vm) { // the last VM's picture must not pass for this one's
    drawing = drawing.then(() => { guest.width = canvas.width = 0; });
    mark([], false);
  }
  canvas.dataset.vm = vm;
});
screen.addEventListener("pointermove", event => { lastMove = event; });
document.addEventListener("visibilitychange", askForNext);
new ResizeObserver(layOut).observe(viewport, { box: "border-box" });
addEventListener("resize", layOut); // which a change of the display's density also fires
zoom.onclick = () => {
  zoom.ariaPressed = String(viewport.classList.toggle("full-size"));
  layOut();
};
