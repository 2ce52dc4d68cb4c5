// The viewer in headless Chromium. It renders in software, so views are small.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { BUILD, complete, launch, openTab, Server, until } from "./harness.js";

const VIEWPORT = { width: 400, height: 300 };
const EFFECTS = ["shadows", "ao", "triplanar"];
const SMALL = `pixels=40&distance=200&${EFFECTS.map((name) => `${name}=0`).join("&")}`;
const LOOKING_DOWN = `world=demo&${SMALL}&at=60,60,24,0.3,-1.5`;
const LOOKING_AWAY = `world=demo&${SMALL}&at=-90,60,50,0.3,-1.5`;

function state(tab, name) {
  return tab.waitForSelector(`body[data-state="${name}"]`, { state: "attached" });
}

/** The mean red, green and blue of the canvas's middle, taken just after a frame is drawn. */
function middleColor(tab) {
  return tab.evaluate(async () => {
    await new Promise(requestAnimationFrame);
    const scene = document.getElementById("scene");
    const pen = new OffscreenCanvas(16, 16).getContext("2d");
    pen.drawImage(scene, 8 - scene.width / 2, 8 - scene.height / 2);
    const { data } = pen.getImageData(0, 0, 16, 16);
    return [0, 1, 2].map((channel) =>
      data.reduce((sum, value, i) => sum + (i % 4 === channel ? value / 256 : 0), 0),
    );
  });
}

/** The green of each pixel, taken just after a frame is drawn. */
function picture(tab) {
  return tab.evaluate(async () => {
    await new Promise(requestAnimationFrame);
    const scene = document.getElementById("scene");
    const pen = new OffscreenCanvas(scene.width, scene.height).getContext("2d");
    pen.drawImage(scene, 0, 0);
    return [
      ...pen.getImageData(0, 0, scene.width, scene.height).data.filter((_, i) => i % 4 === 1),
    ];
  });
}

/** It gives the shares of the pixels that became clearly darker, and clearly lighter. */
function changes(before, after) {
  return [1, -1].map(
    (sign) => before.filter((value, i) => sign * (value - after[i]) > 2).length / before.length,
  );
}

/** It waits until the light has stopped easing. */
async function stillPicture(tab) {
  let last = await picture(tab);
  await until(async () => {
    const before = last;
    await tab.waitForTimeout(200);
    last = await picture(tab);
    return last.every((value, i) => Math.abs(value - before[i]) <= 1);
  });
  return last;
}

async function isGrass(tab) {
  const [red, green, blue] = await middleColor(tab);
  return green > red + 15 && green > blue + 15;
}

async function height(tab) {
  return Number((await tab.textContent("#where")).split(", ").at(-1));
}

test("the viewer", async (context) => {
  const server = await new Server().start();
  const browser = await launch();
  context.after(() => browser.close().then(() => server.remove()));
  const check = (name, fragment, body) =>
    context.test(name, async () => {
      const tab = await openTab(browser, server, fragment, VIEWPORT);
      await body(tab).finally(() => tab.close());
    });

  await check("draws terrain, and shows a dig from another tab", LOOKING_DOWN, async (tab) => {
    await complete(tab);
    await until(() => isGrass(tab));
    const other = await openTab(browser, server, LOOKING_DOWN, VIEWPORT);
    await complete(other);
    await other.keyboard.press("e");
    await until(async () => /m³/.test(await other.textContent("#toast")));
    await other.close();
    await until(async () => !(await isGrass(tab)));
    assert.deepEqual([...tab.faults, ...other.faults], []);
  });

  await check("makes a valid stroke with each tool and shape", LOOKING_AWAY, async (tab) => {
    const edits = async () =>
      (await (await fetch(`http://${server.host}/v1/worlds/demo/edits?after=1`)).json()).edits;
    await complete(tab);
    for (let tool = 1; tool <= 8; tool++) {
      for (const key of [String(tool), "e"]) await tab.keyboard.press(key);
      await until(async () => (await edits()).length >= tool);
      for (const key of tool === 3 ? ["b", "t"] : ["b"]) await tab.keyboard.press(key);
    }
    const strokes = (await edits()).map((edit) => edit.strokes[0]);
    assert.equal(
      strokes.map(({ op, shape }) => `${op} ${shape}`).join(", "),
      "dig sphere, fill box, paint cylinder, restore cone, " +
        "sculpt sphere, sculpt box, smooth cylinder, flatten cone",
    );
    assert.ok(strokes[1].center.every(Number.isInteger));
    assert.deepEqual(tab.faults, []);
  });

  await check(
    "walks out of rock onto the ground, jumps to a strate and freezes",
    `world=demo&${SMALL}&at=0,0,4,0.3,1`,
    async (tab) => {
      await complete(tab);
      await tab.keyboard.press("f");
      await until(async () => (await height(tab)) > 6);
      const standing = await height(tab);
      await tab.waitForTimeout(1500);
      assert.ok(Math.abs((await height(tab)) - standing) <= 1);
      const { strates } = await (await fetch(`http://${server.host}/v1/worlds/demo`)).json();
      await tab.dispatchEvent("#strates button:nth-child(2)", "click");
      await until(async () => (await height(tab)) < strates[1].top);
      await tab.keyboard.press("v");
      await until(async () => /Shown: [1-9]/.test(await tab.textContent("#legend")));
      assert.deepEqual(tab.faults, []);
    },
  );

  await check(
    "marks a layout's fault, and shares a preview by its link",
    `world=demo&${SMALL}`,
    async (tab) => {
      await complete(tab);
      await tab.dispatchEvent("#open-panel", "click");
      await tab.fill("#layout", "strates:\n  - archetype: <i>maze</i>\n");
      await tab.waitForSelector("#lines .faulty", { state: "attached" });
      assert.match(await tab.textContent("#fault"), /^Line 2, column \d+:.*<i>maze/);
      await tab.fill("#layout", "strates:\n  - {archetype: maze, name: mine}\n");
      await tab.dispatchEvent("#preview", "click");
      await until(() => tab.url().includes("layout="));
      await tab.reload();
      await complete(tab);
      assert.deepEqual(await tab.locator("#strates button").allTextContents(), ["mine"]);
    },
  );

  const layout = `strates: [{archetype: custom, water: -15, height: "30 * smoothstep(12, 8, length(x, y))
    - 30 * smoothstep(100, 130, y)"}]`;
  const yard = await fetch(`http://${server.host}/v1/worlds/yard?seed=1`, {
    method: "PUT",
    body: layout,
  });
  assert.equal(yard.status, 201, await yard.text());
  const ABOVE_PILLAR = `world=yard&${SMALL}&at=10.3,-20.2,70,1.57,-1.3`;
  await check(
    "changes the picture with each effect, and links to it",
    ABOVE_PILLAR,
    async (tab) => {
      await tab.setViewportSize({ width: 120, height: 90 });
      await complete(tab);
      const plain = await stillPicture(tab);
      for (const name of EFFECTS) {
        await tab.dispatchEvent(`#${name}`, "click");
        const [darker, lighter] = changes(plain, await picture(tab));
        assert.ok(darker > 0.02 && darker < 0.6, `${name} darkens ${darker}`);
        assert.equal(lighter > 0.02, name === "triplanar", `${name} lightens ${lighter}`);
        await until(() =>
          EFFECTS.every((each) => tab.url().includes(`${each}=0`) === (each !== name)),
        );
        await tab.dispatchEvent(`#${name}`, "click");
      }
      assert.deepEqual(changes(plain, await picture(tab)), [0, 0]);
      assert.deepEqual(tab.faults, []);
    },
  );

  await check("draws water", `world=yard&${SMALL}&at=0.3,170.2,20,1.57,-1.5`, async (tab) => {
    await complete(tab);
    const [red, , blue] = await middleColor(tab);
    assert.ok(blue > red + 30);
    assert.deepEqual(tab.faults, []);
  });

  await check("says why it was refused", "world=nowhere", async (tab) => {
    await state(tab, "refused");
    assert.match(await tab.textContent("#notice"), /nowhere/);
  });

  await check("says that the server is lost, and comes back", LOOKING_DOWN, async (tab) => {
    await complete(tab);
    await server.stop();
    await state(tab, "lost");
    await server.start();
    await state(tab, "playing");
  });

  const stem = join(server.data, "tokens");
  const karst = (...words) => execFileSync(join(BUILD, "karst"), words, { encoding: "utf8" });
  karst("keygen", stem);
  await server.stop();
  await server.start("--token-keys", `${stem}.pub`);
  await check("asks for a token, and keeps it out of the address", LOOKING_DOWN, async (tab) => {
    await state(tab, "refused");
    assert.match(await tab.textContent("#notice"), /token=/);
    await tab.goto(`${tab.url()}&token=${karst("token", "ana", "--key", `${stem}.key`).trim()}`);
    await complete(tab);
    assert.doesNotMatch(tab.url(), /token/);
    await tab.reload();
    await complete(tab);
  });
});
