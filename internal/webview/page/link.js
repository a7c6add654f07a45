// The one connection to the server. It carries all input, so that none overtakes another.

const retryPause = 1000;
/** @type {Record<number, "refused" | "ended">} The codes are those of ../server.go. */
const causes = { 4401: "refused", 4410: "ended" };

const events = new EventTarget();
/** @type {Map<number, (reply: Reply) => void>} */
const waiting = new Map();
/** @type {WebSocket | undefined} */
let socket;
let lastID = 0, retry = 0;

/**
 * @template {keyof LinkEvents} Name
 * @param {Name} name
 * @param {(detail: LinkEvents[Name]) => void} listener
 */
export function on(name, listener) {
  events.addEventListener(name, event => listener(/** @type {CustomEvent} */ (event).detail));
}

/** @template {keyof LinkEvents} Name @param {Name} name @param {LinkEvents[Name]} detail */
const emit = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));

/** @param {Message | Question & {id: number}} message @returns {boolean} */
export function send(message) {
  if (socket?.readyState !== WebSocket.OPEN) return false;
  socket.send(JSON.stringify(message));
  return true;
}

/** @param {Question} question @returns {Promise<Reply>} It fails with a Problem. */
export function ask(question) {
  return new Promise((resolve, reject) => {
    const id = ++lastID;
    if (send({ ...question, id })) waiting.set(id, reply => (reply.failure ? reject(reply.failure) : resolve(reply)));
    else reject({ message: "the page is not connected" });
  });
}

const address = () => new URLSearchParams(location.hash.slice(1));

/** @param {string} vm */
export function switchTo(vm) {
  const next = address();
  next.set("vm", vm);
  location.hash = next.toString();
}

/** Closing the connection hands back control. */
function disconnect() {
  clearTimeout(retry);
  if (socket) {
    socket.onclose = socket.onmessage = socket.onopen = null;
    socket.close();
  }
  for (const [id, answer] of waiting) answer({ id, failure: { message: "the connection ended before the answer came", fix: "" } });
  waiting.clear();
}

export function connect() {
  disconnect();
  const opened = socket = new WebSocket(`ws://${location.host}/socket`);
  opened.binaryType = "arraybuffer";
  opened.onopen = () => opened.send(JSON.stringify({ token: address().get("token") ?? "", vm: address().get("vm") ?? "" }));
  opened.onmessage = ({ data }) => (typeof data === "string" ? dispatch(JSON.parse(data)) : decodeFrame(data));
  opened.onclose = ({ code, reason }) => {
    disconnect();
    const cause = causes[code] ?? "broken";
    emit("closed", { cause, reason });
    if (cause !== "refused") retry = setTimeout(connect, retryPause);
  };
}

/** @param {Partial<ServerEvents> & {reply?: Reply}} message */
function dispatch({ reply, ...event }) {
  if (reply) {
    waiting.get(reply.id)?.(reply);
    waiting.delete(reply.id);
  }
  for (const [name, detail] of Object.entries(event)) emit(/** @type {keyof ServerEvents} */ (name), detail);
}

/** @param {ArrayBuffer} data */
function decodeFrame(data) {
  const number = (/** @type {number} */ index) => new DataView(data).getUint32(4 * index);
  emit("frame", {
    screen: { width: number(0), height: number(1) }, at: { x: number(2), y: number(3) },
    patch: new Blob([new Uint8Array(data, 16)], { type: "image/png" }),
  });
}

addEventListener("hashchange", connect);
// A page that the browser keeps for its Back button must not keep control.
addEventListener("pagehide", disconnect);
addEventListener("pageshow", event => event.persisted && connect());
