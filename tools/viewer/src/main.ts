// This file starts the viewer and its timers, and keeps the page's address up to date.
import { Client, Decoder } from "karst-client";
import * as THREE from "three";
import { Game } from "./game.js";
import { readLink, readToken, writeLink } from "./link.js";
import { element, messageOf, report, showFigures, showState, toast } from "./page.js";
import { Panel } from "./panel.js";

const LOOK_MS = 100;
const REFRESH_MS = 500;

function draw(game: Game, canvas: HTMLCanvasElement): void {
  const renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
  const resize = (): void => {
    renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    renderer.setSize(innerWidth, innerHeight, false);
    game.camera.aspect = innerWidth / innerHeight;
    game.camera.updateProjectionMatrix();
  };
  addEventListener("resize", resize);
  resize();

  const clock = new THREE.Clock();
  let frameSeconds = 1 / 60;
  renderer.setAnimationLoop(() => {
    const seconds = Math.min(clock.getDelta(), 1);
    frameSeconds += (seconds - frameSeconds) / 8;
    game.advance(seconds);
    game.draw(renderer);
  });
  setInterval(() => game.look(), LOOK_MS);
  setInterval(
    () => showFigures({ "Frames a second": (1 / frameSeconds).toFixed(0), ...game.refresh() }),
    REFRESH_MS,
  );
}

async function start(): Promise<void> {
  const server = {
    url: new URL("v1/socket", location.href.replace(/^http/, "ws")).href,
    token: readToken,
  };
  const decoder = await Decoder.load(await (await fetch("viewer/karst.wasm")).arrayBuffer());
  const canvas = element<HTMLCanvasElement>("scene");
  const game = new Game(server, decoder, canvas);
  draw(game, canvas);

  const panel = new Panel(
    () => Client.connect(server),
    (source) =>
      game.open({ pixels: 8, distance: 8000, off: [], ...game.here, source, pose: undefined }),
    (off) => game.setEffects(off),
  );
  const follow = async (): Promise<void> => {
    readToken();
    const link = await readLink();
    panel.adopt(link);
    game.open(link);
  };
  const publish = async (): Promise<void> => {
    const hash = game.here && (await writeLink(game.here));
    if (hash && hash !== location.hash) history.replaceState(null, "", hash);
  };
  addEventListener("hashchange", () => void follow().catch(report));
  setInterval(() => void publish(), 2 * REFRESH_MS);
  element("share").onclick = () =>
    publish()
      .then(() => navigator.clipboard.writeText(location.href))
      .then(
        () => toast("Link copied"),
        () => toast("Copy the link from the address bar"),
      );
  await follow();
}

start().catch((error: unknown) => showState("refused", messageOf(error)));
