// node screenshots.js FOLDER: the viewer's picture of each strate of the demo world.
import { join } from "node:path";
import { complete, launch, openTab, Server } from "../web/harness.js";

const SETTLE_MS = 2500; // For the light, which eases from one strate's to the next.

const server = await new Server().start();
const browser = await launch();
try {
  const tab = await openTab(browser, server, "world=demo", { width: 1120, height: 630 });
  await complete(tab);
  for (const button of await tab.$$("#strates button")) {
    await button.dispatchEvent("click");
    await tab.waitForTimeout(SETTLE_MS);
    await complete(tab);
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
