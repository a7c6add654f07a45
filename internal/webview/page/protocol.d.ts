// The messages of ../protocol.go.

interface Point { x: number; y: number }
interface Size { width: number; height: number }
interface Rect extends Point, Size {}

type Modifier = "cmd" | "ctrl" | "alt" | "shift";
type Controller = "agents" | "you" | "other";
type Verb = "pause" | "cancel" | "resume" | "reply" | "approve" | "deny";

/** Sent with no reply. */
type Message =
  | { type: "drawn" | "take" | "handBack" }
  | { type: "key"; key: string; modifiers: Modifier[] }
  | { type: "text" | "paste"; text: string }
  | ({ type: "mouse"; at: Point; slack: number } & MouseDetail);

type MouseDetail =
  | { action: "motion" }
  | { action: "press" | "release"; button: "left" | "middle" | "right"; modifiers: Modifier[] }
  | { action: "scroll"; wheel: "up" | "down" | "left" | "right"; modifiers: Modifier[] };

type Question =
  | { type: "vms" | "clipboard" | "clear" | "script" }
  | { type: "inspect" | "expect" | "hover"; at: Point }
  | { type: "inspect" | "expect" | "open"; text: string }
  | { type: "record"; on: boolean }
  | { type: "remove" | "removeWait"; block: number }
  | { type: "secret"; block: number; on: boolean }
  | { type: "steer"; run: string; command: { verb: Verb; text: string; pause: number } };

interface Reply { id: number; failure?: Problem; inspection?: Inspection; vms?: VMRow[]; text?: string }

/** Each message of the server's has one of these, or a reply. */
interface ServerEvents {
  welcome: { vm: string; host: string; readOnly: boolean };
  outage: Problem & { cause: "stopped" | "refused" | "link" | "screen" };
  control: Controller;
  activities: Activity[];
  run: { report: RunReport | null };
  script: Script;
  behind: boolean;
  notice: Problem;
}

interface LinkEvents extends ServerEvents {
  frame: { screen: Size; at: Point; patch: Blob };
  closed: { cause: "ended" | "refused" | "broken"; reason: string };
}

interface Problem { message: string; fix: string }
interface VMRow { vm: string; owner: string; state: string; mayUse: boolean }

interface Activity {
  id: string; command: string; pid: number; line: string; began: string;
  milliseconds: number | null; marks: Point[] | null; failure: Problem | null; needsApproval: boolean;
}

interface Inspection { count: number; gap: string; controls: Control[] }
interface Control {
  role: string; label: string; id?: string; value: string; states: string[] | null; frame: Rect;
  locator: string; fragile: string; commands: string[] | null;
}

interface Script { on: boolean; text: string; blocks: Block[] }
interface Block { id: number; lines: string; wait: string; secret: boolean; mayChange: boolean }

interface Budget { turns: number; tokens: number; /** In nanoseconds. */ time: number }
interface RunReport {
  id: string; state: "running" | "paused" | "interrupted" | "done" | "gave-up" | "failed" | "cancelled";
  task: string; model: string; answer: string; error?: string; files: string[];
  pause?: { number: number; reason: string; message: string; fix?: string; risk?: { action: string; effect: string } };
  attended: boolean; booting: boolean; used: Budget; budget: Budget; messages: { fromUser: boolean; text: string }[] | null;
}
