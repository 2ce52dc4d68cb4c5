// Loads the pages of docs/3d-tiles.md in Chromium, and leaves the pictures in build/3d-tiles.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { after, before, test } from "node:test";
import { BUILD, launch, Server } from "../web/harness.js";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const PICTURES = join(BUILD, "3d-tiles");
const FULL = process.env.KARST_TEST_FULL === "1";
const VIEWPORT = FULL ? { width: 640, height: 400 } : { width: 320, height: 200 };
const REGION = "from=-512,-512,-256&to=1024,512,256";
const GUIDE = readFileSync(join(HERE, "../../docs/3d-tiles.md"), "utf8");
const [THREE_PAGE, CESIUM_PAGE] = [...GUIDE.matchAll(/```html\n(.*?)```/gs)].map((m) => m[1]);
const TYPES = { ".js": "text/javascript", ".css": "text/css", ".wasm": "application/wasm" };

/* global tiles, camera, renderer, scene, widget, tileset, Cesium */

// These run in the page. `look` takes metres, and makes the background magenta. `frame` gives a
// picture once nothing has been loading for a few frames, with the LODs that it shows.
const CLIENTS = {
  three: {
    page: THREE_PAGE,
    withHeaders: (page, headers) =>
      page.replace("tiles.setCamera", `tiles.fetchOptions.headers = ${headers}; $&`),
    isReady: () => window.tiles,
    look: ({ eye, target, error }) => {
      scene.background.set("magenta");
      tiles.errorTarget = error;
      camera.position.set(...eye);
      camera.lookAt(...target);
    },
    frame: async () => {
      // Drawing without a GPU is slow, so the frames before the last only choose tiles.
      renderer.setAnimationLoop(null);
      for (let calm = 0; calm < 10; calm++) {
        await new Promise((resolve) => setTimeout(resolve, 15));
        camera.updateMatrixWorld();
        tiles.update();
        if (!tiles.root || tiles.isLoading || tiles.processNodeQueue.running) calm = 0;
      }
      renderer.render(scene, camera);
      const uris = [...tiles.visibleTiles].map((tile) => tile.content.uri);
      return { png: renderer.domElement.toDataURL(), uris };
    },
  },
  cesium: {
    page: CESIUM_PAGE,
    withHeaders: (page, headers) =>
      page.replace(/"http:.*"/, `new Cesium.Resource({ url: $&, headers: ${headers} })`),
    isReady: () => window.tileset,
    look: ({ eye, target, error }) => {
      const { Cartesian3, Color, Matrix4 } = Cesium;
      widget.scene.backgroundColor = Color.MAGENTA;
      tileset.maximumScreenSpaceError = error;
      widget.camera.lookAtTransform(
        Matrix4.multiplyByTranslation(
          tileset.root.transform,
          new Cartesian3(...target),
          new Matrix4(),
        ),
        new Cartesian3(...eye.map((part, axis) => part - target[axis])),
      );
    },
    frame: async () => {
      widget.useDefaultRenderLoop = false;
      widget.resize();
      let uris = [];
      let isWanted = false;
      tileset.tileVisible.addEventListener((tile) => uris.push(tile.content.url));
      // The frames before the last only choose tiles.
      const context = widget.scene.context;
      const draw = context.draw;
      context.draw = (...words) => isWanted && draw.apply(context, words);
      for (let calm = 0; calm < 10; calm++) {
        await new Promise((resolve) => setTimeout(resolve, 15));
        widget.render();
        if (!tileset.tilesLoaded) calm = 0;
      }
      [uris, isWanted] = [[], true];
      widget.render();
      return { png: widget.canvas.toDataURL(), uris };
    },
  },
};

// Places are in metres, but for the dig's, which is in voxels. Each camera sees only ground. The
// error is in pixels, and so large that levels meet near the camera, where a crack would be wide.
const SCENES = {
  surface: { eye: [60, -90, 55], target: [60, -40, 8], error: 4, dig: [240, -160, 32] },
  tunnels: { eye: [-4, 0, 2], target: [10, 3, 1], error: 16, dig: [40, 10, 0] },
};

let server, pages, origin, browser, context;
let adapt; // It changes a page of the guide for the test at hand.

async function api(method, path, body) {
  const response = await fetch(`http://${server.host}/v1/worlds/${path}`, {
    method,
    body: body && JSON.stringify(body),
  });
  assert.ok(response.ok, await response.clone().text());
  return response.json();
}

before(async () => {
  mkdirSync(PICTURES, { recursive: true });
  pages = createServer(async (request, response) => {
    const path = new URL(request.url, "http://127.0.0.1").pathname;
    const page = CLIENTS[path.slice(1, -".html".length)]?.page;
    const body = page ? adapt(page) : await readFile(join(HERE, path)).catch(() => "");
    response.writeHead(200, { "Content-Type": TYPES[extname(path)] ?? "text/html" }).end(body);
  });
  await once(pages.listen(0, "127.0.0.1"), "listening");
  origin = `http://127.0.0.1:${pages.address().port}`;
  server = await new Server().start("--cors-origins", origin);
  browser = await launch();
  context = await browser.newContext({ viewport: VIEWPORT });
});

after(async () => {
  await browser.close();
  pages.close();
  await server.remove();
});

async function open(world, query = "", change = (page) => page) {
  const adaptUrl = (given) => {
    const url = new URL(given.replace("hills", world));
    url.host = server.host;
    url.search = [query, url.search.slice(1)].filter(Boolean).join("&");
    return url.href;
  };
  adapt = (page) => change(page.replace(/http:[^"]*/, adaptUrl));
  const tab = await context.newPage();
  tab.setDefaultTimeout(120000);
  tab.faults = [];
  tab.on("pageerror", (error) => tab.faults.push(error.message));
  tab.on("console", (line) => line.type() === "error" && tab.faults.push(line.text()));
  tab.on("request", (request) => {
    const { protocol, origin: asked } = new URL(request.url());
    if (protocol !== "data:" && asked !== origin && asked !== `http://${server.host}`)
      tab.faults.push(request.url());
  });
  return tab;
}

/** Loads the page anew, which is how a client sees edits. Without a view it keeps the guide's. */
async function picture(tab, client, name, view) {
  const { isReady, look, frame } = CLIENTS[client];
  await tab.goto(`${origin}/${client}.html`, { waitUntil: "commit" });
  await tab.waitForFunction(isReady, null, { polling: 5 });
  if (view) await tab.evaluate(look, view);
  const { png, uris } = await tab.evaluate(frame);
  writeFileSync(join(PICTURES, `${client}-${name}.png`), png.split(",")[1], "base64");
  const bytes = await tab.evaluate(async (png) => {
    const image = Object.assign(new Image(), { src: png });
    await image.decode();
    const pen = new OffscreenCanvas(image.width, image.height).getContext("2d");
    pen.drawImage(image, 0, 0);
    return [...pen.getImageData(0, 0, image.width, image.height).data].join();
  }, png);
  const values = bytes.split(",").map(Number);
  const pixels = Array.from({ length: values.length / 4 }, (_, i) =>
    values.slice(4 * i, 4 * i + 3),
  );
  assert.deepEqual(tab.faults, []);
  return {
    pixels,
    lods: new Set(uris.map((uri) => /(\d+)(\/-?\d+){3}\.glb/.exec(uri)[1])),
    // No material is purple, so this also counts a crack that covers only part of a pixel.
    gaps: pixels.filter(([red, green, blue]) => Math.min(red, blue) > green + 40).length,
  };
}

function shareThatDiffers(first, second) {
  const differs = (pixel, i) => pixel.some((part, c) => Math.abs(part - second.pixels[i][c]) > 12);
  return first.pixels.filter(differs).length / first.pixels.length;
}

for (const client of Object.keys(CLIENTS)) {
  test(`${client}: the guide's page shows land under a sky`, async () => {
    await api("PUT", "hills?seed=7&preset=surface");
    const tab = await open("hills");
    const { pixels, lods } = await picture(tab, client, "guide");
    const share = (isSo) => pixels.filter(isSo).length / pixels.length;
    assert.ok(share(([red, green, blue]) => green > red && green > blue + 15) > 0.1, "grass");
    assert.ok(pixels[0][2] > pixels[0][0] + 30, "the sky is at the top");
    assert.ok(lods.size >= 3);
    await tab.close();
  });

  for (const [preset, view] of Object.entries(SCENES)) {
    test(`${client}: ${preset} has no crack, before and after a dig`, async () => {
      const world = `${client}-${preset}`;
      await api("PUT", `${world}?seed=7&preset=${preset}`);
      const tab = await open(world, FULL ? "" : REGION);
      const before = await picture(tab, client, preset, view);
      await api("POST", `${world}/edits`, {
        strokes: [{ op: "dig", center: view.dig, radius: 20 }],
      });
      const after = await picture(tab, client, `${preset}-dug`, view);
      assert.deepEqual([before.gaps, after.gaps], [0, 0]);
      assert.ok(before.lods.size >= 2, "levels meet in the picture");
      const share = shareThatDiffers(before, after);
      assert.ok(share > 0.002 && share < 0.6, `the dig changed ${share} of the picture`);
      await tab.close();
    });
  }
}

test("without skirts the same picture has cracks, so the tests above would see one", async () => {
  await api("PUT", "hills?seed=7&preset=surface");
  const tab = await open("hills", REGION);
  await tab.route(/\.glb/, async (route) => {
    const bare = await route.fetch({ url: route.request().url().replace("/3d-tiles/", "/tiles/") });
    const empty = `http://${server.host}/v1/worlds/hills/3d-tiles/0/0/0/9999.glb`;
    await route.fulfill({
      response: bare.status() === 200 ? bare : await route.fetch({ url: empty }),
    });
  });
  assert.ok((await picture(tab, "three", "bare", SCENES.surface)).gaps > 0);
  await tab.close();
});

test("both clients send a token with every request", { skip: !FULL }, async () => {
  const karst = (...words) => execFileSync(join(BUILD, "karst"), words, { encoding: "utf8" });
  const stem = join(server.data, "tokens");
  await api("PUT", "hills?seed=7&preset=surface");
  karst("keygen", stem);
  const token = karst("token", "ana", "--key", `${stem}.key`, "--rights", "read");
  const headers = JSON.stringify({ Authorization: `Bearer ${token.trim()}` });
  await server.stop();
  await server.start("--cors-origins", origin, "--token-keys", `${stem}.pub`);
  await assert.rejects(api("GET", "hills/3d-tiles/tileset.json"), /unauthorized/);
  for (const [client, { withHeaders }] of Object.entries(CLIENTS)) {
    const tab = await open("hills", REGION, (page) => withHeaders(page, headers));
    assert.equal((await picture(tab, client, "token", { ...SCENES.surface, error: 32 })).gaps, 0);
    await tab.close();
  }
});
