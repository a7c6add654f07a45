// Text reaches the page only as text nodes. The policy's trusted types forbid every other way.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [kind]
 * @returns {T}
 */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof (kind ?? HTMLElement))) throw new Error(`the page has no #${id}`);
  return /** @type {T} */ (element);
}

/** @param {string} id */
export const button = id => byId(id, HTMLButtonElement);

/** @param {string} selector */
export const buttons = selector => [.../** @type {NodeListOf<HTMLButtonElement>} */ (document.querySelectorAll(`button${selector}`))];

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * Keeps the end of a list in view as it grows or is resized, unless the person has scrolled away from it.
 * @param {HTMLElement} list
 */
export function followEnd(list) {
  let follows = true, lastTop = 0;
  const scroll = () => {
    if (follows) list.scrollTop = list.scrollHeight;
    lastTop = list.scrollTop;
  };
  list.addEventListener("scroll", () => {
    follows = list.scrollHeight - list.scrollTop - list.clientHeight < 8 || follows && list.scrollTop >= lastTop;
    lastTop = list.scrollTop;
  });
  new MutationObserver(scroll).observe(list, { childList: true });
  new ResizeObserver(scroll).observe(list);
  return list;
}

/**
 * Makes a button act only at a second click, for what cannot be undone.
 * @param {HTMLButtonElement} target
 * @param {string} question
 * @param {() => void} act
 */
export function confirmed(target, question, act) {
  const label = target.textContent;
  target.onblur = () => { target.textContent = label; };
  target.onclick = () => {
    const asked = target.textContent === question;
    target.focus(); // Safari's buttons take none from a click
    target.textContent = asked ? label : question;
    if (asked) act();
  };
}

/** A command line, which wraps between its flags and never inside one. @param {string} line */
export const commandLine = line => line.split(/(--[a-z-]+)/).map((part, i) => (i % 2 ? make("span", { className: "flag" }, part) : part));
