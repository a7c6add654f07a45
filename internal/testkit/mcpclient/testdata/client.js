// Drives an MCP server with the official TypeScript SDK, on behalf of a Go test.
//
//   node client.js PROTOCOL ROOT COMMAND...
//
// It prints the negotiated version and the tools as one line of JSON, then makes
// a call for each line {name, arguments} on stdin and prints a line with its result.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [protocol, root, command, ...args] = process.argv.slice(2);

const client = new Client(
  { name: "tart-remote-test", version: "1.0.0" },
  {
    capabilities: { roots: {} },
    versionNegotiation: { mode: protocol.startsWith("2025") ? "legacy" : { pin: protocol } },
  },
);
client.setRequestHandler("roots/list", () => ({ roots: [{ uri: pathToFileURL(root).href }] }));
client.onerror = (error) => {
  console.error("protocol error:", error);
  process.exitCode = 1;
};
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
console.log(JSON.stringify({ protocol: client.getNegotiatedProtocolVersion(), ...(await client.listTools()) }));

for await (const line of createInterface({ input: process.stdin })) {
  const progress = [];
  const result = await client.callTool(JSON.parse(line), {
    onprogress: ({ message }) => progress.push(message),
    resetTimeoutOnProgress: true,
  });
  console.log(JSON.stringify({ ...result, progress }));
}
await client.close();
