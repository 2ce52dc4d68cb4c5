// node screenshots.js FOLDER: the viewer's picture of each strate of the demo world.
import { join } from "node:path";
import { complete, launch, openTab, Server } from "../web/harness.js";

const SETTLE_MS = 2500; // For the light, which eases from one strate's to the next.
const PATIENCE_MS = 600000;

/** Without a GPU a frame takes many seconds, so the page draws only when it is told to. */
function holdFrames() {
  const request = requestAnimationFrame.bind(globalThis);
  const held = [];
  globalThis.requestAnimationFrame = (action) => held.push(action);
  globalThis.drawFrame = async () => {
    const time = await new Promise(request);
    for (const action of held.splice(0)) action(time);
  };
}

const server = await new Server().start();
const browser = await launch();
try {
  const viewport = { width: 1120, height: 630 };
  const tab = await openTab(browser, server, "world=demo", viewport, holdFrames);
  tab.setDefaultTimeout(PATIENCE_MS);
  // The rate of frames means nothing while they are held.
  await tab.evaluate(() =>
    document.styleSheets[0].insertRule("#figures > :nth-child(-n + 2) { display: none }"),
  );
  await complete(tab);
  await tab.evaluate("drawFrame()");
  for (const button of await tab.$$("#strates button")) {
    await button.dispatchEvent("click");
    await tab.waitForTimeout(SETTLE_MS);
    await complete(tab);
    await tab.evaluate("drawFrame()");
    await tab.screenshot({
      path: join(process.argv[2], `${await button.textContent()}.jpg`),
      quality: 85,
    });
  }
  if (tab.faults.length) throw new Error(tab.faults.join("\n"));
} finally {
  await browser.close();
  await server.remove();
}
