// Sends `fetch` through the proxy in a Node that does not know NODE_USE_ENV_PROXY, such as Node 20.
// A program that sets a dispatcher of its own replaces this one.
"use strict";

const DISPATCHER = Symbol.for("undici.globalDispatcher.1");

function isDirect(hostname, port) {
  const entries = (process.env.NO_PROXY || "").toLowerCase().split(",");
  return entries.some((entry) => {
    const domain = entry.replace(/^[*.]+/, "");
    return [hostname, `${hostname}:${port}`].includes(domain) || hostname.endsWith(`.${domain}`);
  });
}

function connect({ hostname, port, protocol }, done) {
  const isSecure = protocol === "https:";
  const host = hostname.replace(/^\[|\]$/g, "");
  port = port || (isSecure ? 443 : 80);

  function ready(socket) {
    if (!isSecure) return done(null, socket);
    const servername = require("net").isIP(host) ? undefined : host;
    const secure = require("tls").connect({ socket, host, servername });
    secure.once("error", done).once("secureConnect", () => done(null, secure.off("error", done)));
  }

  if (isDirect(host, port)) {
    const socket = require("net").connect({ host, port, noDelay: true });
    socket.once("error", done).once("connect", () => ready(socket.off("error", done)));
    return;
  }
  const login = Buffer.from(`${proxy.username}:${proxy.password}`).toString("base64");
  const asked = require("http").request({
    host: proxy.hostname,
    port: proxy.port,
    method: "CONNECT",
    path: host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`,
    headers: { "proxy-authorization": `Basic ${login}` },
    agent: false,
  });
  asked.once("error", done).once("connect", (answer, socket) => {
    if (answer.statusCode === 200) return ready(socket);
    socket.destroy();
    done(new Error(`litmus's proxy answered ${answer.statusCode} for ${host}`));
  });
  asked.end();
}

const isNeeded =
  typeof fetch === "function" &&
  !process.allowedNodeEnvironmentFlags.has("--use-env-proxy") &&
  (process.env.HTTPS_PROXY || "").startsWith("http://litmus:");
const proxy = isNeeded && new URL(process.env.HTTPS_PROXY);

if (isNeeded) {
  new Headers(); // loads Node's own undici, which does not export its Agent
  const Agent = globalThis[DISPATCHER]?.constructor;
  if (Agent) globalThis[DISPATCHER] = new Agent({ connect });
}
