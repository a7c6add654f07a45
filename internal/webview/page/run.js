// The run of the built-in agent that is working on this VM.

import { button, buttons, byId, confirmed, followEnd, make } from "./dom.js";
import { ask, on } from "./link.js";
import { complain, notify } from "./notice.js";

const section = byId("run"), words = followEnd(byId("run-words"));
const reply = byId("run-reply-text", HTMLInputElement), verbs = buttons("[data-verb]");
/** A click that was meant for one approval must not land on the next. */
const readingTime = 700;
/** @type {RunReport | null} */
let run = null;
let enabling = 0;
/** @type {number | undefined} The pause that showed when the reply was begun. */
let repliedTo;

/** @type {Record<string, string>} */
const pauseTitles = { question: "The model asks", budget: "Out of budget", user: "You have paused it" };

/** @param {string} name @param {number} used @param {number} most @param {(amount: number) => string} format */
const meter = (name, used, most, format) => make("label", {}, `${format(used)} of ${format(most)} ${name}`, make("progress", { max: most, value: used }));

/** @param {RunReport} report @returns {[title: string, text: string, fix?: string] | undefined} */
function callout({ id, state, pause, attended, answer, error, files }) {
  const resume = attended ? "" : `No process is working on it. To go on: tart-remote run --resume ${id} --web`;
  if (pause?.risk) return ["Approve this?", `The agent is about to ${pause.risk.action}, which ${pause.risk.effect}.`, resume];
  if (pause) return [pauseTitles[pause.reason] ?? "Paused", pause.reason === "user" ? "" : pause.message, [pause.fix, resume].filter(Boolean).join("\n")];
  if (state === "interrupted") return ["Interrupted", "", resume];
  if (state === "done") return ["Answer", answer, files.join("\n")];
  return error ? ["Ended", error] : undefined;
}

/** @param {RunReport} report */
function showControls({ attended, pause }) {
  const isQuestion = pause?.reason === "question", needsAnswer = isQuestion || pause?.reason === "approval";
  /** @type {Record<string, string | false>} */
  const labels = {
    approve: needsAnswer && (isQuestion ? "Yes" : "Approve"), deny: needsAnswer && (isQuestion ? "No" : "Deny"),
    resume: pause !== undefined && !needsAnswer && "Resume", pause: !pause && "Pause",
  };
  byId("run-controls").hidden = !attended;
  for (const verb of verbs) {
    const label = labels[String(verb.dataset.verb)];
    verb.hidden = !label;
    verb.textContent = label || "";
  }
  reply.placeholder = isQuestion ? "Your answer" : needsAnswer ? "Deny, and say what to do instead" : "Tell the model";
}

/** @param {RunReport | null} report */
function show(report) {
  const isNewPause = report?.id !== run?.id || report?.pause?.number !== run?.pause?.number;
  run = report;
  section.hidden = !report;
  if (!report) return;
  const { used, budget } = report, compact = new Intl.NumberFormat("en", { notation: "compact" }).format;
  section.dataset.state = byId("run-state").textContent = report.state;
  byId("run-id").textContent = report.id;
  byId("run-model").textContent = report.model;
  byId("run-task").textContent = report.task;
  byId("run-budget").replaceChildren(
    meter("turns", used.turns, budget.turns, String), meter("tokens", used.tokens, budget.tokens, compact),
    meter("min", used.time, budget.time, nanoseconds => String(Math.round(nanoseconds / 6e9) / 10)));
  words.replaceChildren(...(report.messages ?? []).map(({ fromUser, text }) => make("li", { className: fromUser ? "from-user" : "" }, text)));
  const parts = callout(report);
  byId("run-callout").hidden = !parts;
  ["title", "text", "fix"].forEach((part, i) => { byId(`run-callout-${part}`).textContent = parts?.[i] ?? ""; });
  showControls(report);
  if (isNewPause) {
    for (const verb of verbs) verb.disabled = true;
    clearTimeout(enabling);
    enabling = setTimeout(() => verbs.forEach(verb => { verb.disabled = false; }), readingTime);
  }
}

const shownPause = () => run?.pause?.number ?? 0;

/** @param {Verb} verb @param {string} [text] @param {number} [pause] */
async function steer(verb, text = "", pause = shownPause()) {
  if (!run) return;
  if (!run.pause && verb !== "cancel") notify("The run will take that before its next action");
  await ask({ type: "steer", run: run.id, command: { verb, text, pause } });
}

for (const verb of verbs) verb.onclick = () => steer(/** @type {Verb} */ (verb.dataset.verb)).catch(complain);
confirmed(button("run-cancel"), "End it for good?", () => steer("cancel").catch(complain));
reply.oninput = () => { repliedTo = reply.value ? repliedTo ?? shownPause() : undefined; };
byId("run-reply").onsubmit = event => {
  event.preventDefault();
  const text = reply.value;
  reply.value = "";
  const pause = repliedTo;
  repliedTo = undefined;
  steer("reply", text, pause).catch(problem => {
    reply.value ||= text;
    complain(problem);
  });
};
on("welcome", () => show(null));
on("run", ({ report }) => show(report));
on("closed", () => { byId("run-controls").hidden = true; });
