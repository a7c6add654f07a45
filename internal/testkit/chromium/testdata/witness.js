// Runs before each page's own scripts, and notes what a test cannot see from outside.
window.witness = {
  errors: [],
  messages: 0, bytes: 0, frames: 0,
  shown: (selector) => [...document.querySelectorAll(selector)].find((element) => element.checkVisibility()),
  button: (text) => [...document.querySelectorAll("button")].find((b) => b.checkVisibility() && !b.disabled && b.innerText.startsWith(text)),
};
addEventListener("error", (event) => witness.errors.push(event.message));
addEventListener("unhandledrejection", (event) => witness.errors.push(event.reason.message));
addEventListener("securitypolicyviolation", (event) => witness.errors.push(`${event.violatedDirective}: ${event.blockedURI}`));
window.WebSocket = class extends WebSocket {
  constructor(...args) {
    super(...args);
    this.addEventListener("message", ({ data }) => {
      witness.messages++;
      witness.frames += typeof data === "string" ? 0 : 1;
      witness.bytes += data.byteLength ?? data.length;
    });
  }
};
