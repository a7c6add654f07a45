import { byId } from "./dom.js";

const notice = byId("notice");
let expiry = 0;

/** @param {string} text @param {boolean} [failed] */
export function notify(text, failed = false) {
  notice.textContent = text;
  notice.className = failed ? "failed" : "";
  clearTimeout(expiry);
  expiry = setTimeout(() => notice.replaceChildren(), failed ? 8000 : 3000);
}

/** @param {{message: string, fix?: string}} problem */
export const describe = ({ message, fix }) => (fix ? `${message}\n${fix}` : message);

/** @param {{message: string, fix?: string}} problem */
export const complain = problem => notify(describe(problem), true);

/**
 * Call it within a click, also if the text is still to come: Safari allows no later write.
 * @param {string | Promise<string>} text
 * @param {(copied: string) => string} announce
 */
export async function copy(text, announce) {
  const blob = Promise.resolve(text).then(ready => new Blob([ready], { type: "text/plain" }));
  const written = navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
  const [read, write] = await Promise.allSettled([text, written]);
  if (read.status === "rejected") complain(read.reason);
  else if (write.status === "rejected") complain({ message: `the browser did not let the page copy: ${write.reason.message}` });
  else notify(announce(read.value));
}

/** @param {string | Promise<string>} command */
export const copyCommand = command => copy(command, copied => `Copied: ${copied}`);
