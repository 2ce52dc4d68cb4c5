// What a page of another origin gets from karstd in Chromium.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { launch, Server } from "./harness.js";

test("a page of an allowed origin", async (context) => {
  const site = createServer((_, response) => response.end("A game")).listen(0, "127.0.0.1");
  await once(site, "listening");
  const origin = `http://127.0.0.1:${site.address().port}`;
  const server = await new Server().start("--cors-origins", origin);
  const browser = await launch();
  context.after(async () => {
    await browser.close();
    site.close();
    await server.remove();
  });
  const tab = await browser.newPage();
  await tab.goto(origin);
  const world = `http://${server.host}/v1/worlds/demo`;

  await context.test("gets a compressed tile", async () => {
    const url = `${world}/tiles/0/0/0/0.glb`;
    const [response, bytes] = await Promise.all([
      tab.waitForResponse(url),
      tab.evaluate(async (url) => [...new Uint8Array(await (await fetch(url)).arrayBuffer())], url),
    ]);
    const plain = await fetch(url, { headers: { "Accept-Encoding": "identity" } });
    assert.match(response.headers()["content-encoding"], /^(zstd|gzip)$/);
    assert.deepEqual(Buffer.from(bytes), Buffer.from(await plain.arrayBuffer()));
  });

  await context.test("can read why a large body was refused", async () => {
    const refusal = await tab.evaluate(async (url) => {
      const headers = { "Content-Type": "application/json" };
      const response = await fetch(url, { method: "POST", headers, body: " ".repeat(3e6) });
      return [response.status, (await response.json()).error.code];
    }, `${world}/edits`);
    assert.deepEqual(refusal, [413, "too_large"]);
  });

  await context.test("sees its WebSockets close cleanly, and why", async () => {
    const endOf = (ending) =>
      tab.evaluate(
        ([url, ending]) =>
          new Promise((resolve) => {
            const socket = new WebSocket(url);
            socket.onopen = () => (ending === "text" ? socket.send("hi") : socket.close(1000));
            socket.onclose = ({ code, wasClean }) => resolve([code, wasClean]);
          }),
        [server.url, ending],
      );
    assert.deepEqual(await endOf("text"), [1003, true]);
    assert.deepEqual(await endOf("close"), [1000, true]);
  });
});
