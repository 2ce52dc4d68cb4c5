// A game shows one world at a time. It holds its stream, and all that is drawn of it.
import {
  pb,
  TileStream,
  tileName,
  type ClientOptions,
  type Decoder,
  type StreamEvent,
} from "karst-client";
import * as THREE from "three";
import { arrive, findOpenPlace } from "./arrival.js";
import { Atmosphere, viewDistanceAt, strateAt } from "./atmosphere.js";
import { Culling } from "./culling.js";
import type { Effect } from "./effects.js";
import { Ground } from "./ground.js";
import { worldOf, type Link } from "./link.js";
import { button, choose, element, onKey, randomName, report, showState, toast } from "./page.js";
import { Player } from "./player.js";
import { Props } from "./props.js";
import { TOOL_REACH, Tools } from "./tools.js";
import { Water } from "./water.js";

const REAR_RADIUS = 128; // Both radii are in voxels.
const EVENT_RADIUS = 1024;
const BUDGET_BYTES = 400n << 20n;
const UP = new THREE.Vector3(0, 0, 1);
const TRANSIENT_ERRORS = ["connection", "timeout", "unavailable", "limit"];

function adviceFor(code: string): string {
  if (TRANSIENT_ERRORS.includes(code)) return "Trying again.";
  return code === "unauthorized" ? "Add &token=… to the address." : "Choose another under World.";
}

export class Game {
  readonly camera = new THREE.PerspectiveCamera(60, 1, 0.4);

  private readonly scene = new THREE.Scene();
  /** These cast shadows and hide ambient light. */
  private readonly solids = new THREE.Scene();
  private readonly atmosphere = new Atmosphere();
  private readonly culling = new Culling();
  private readonly props = new Props(this.atmosphere.solid);
  private readonly ground: Ground;
  private readonly water: Water;
  private readonly player: Player;
  private readonly tools: Tools;

  private link?: Link;
  private stream?: TileStream;
  private world?: pb.World;
  private batch?: pb.Batch;
  private receivedBytes = 0;
  private isPlaced = false;
  private isCovered = false;
  private lastLook = "";

  constructor(
    private readonly server: ClientOptions,
    decoder: Decoder,
    private readonly canvas: HTMLCanvasElement,
  ) {
    this.ground = new Ground(decoder, this.atmosphere.solid);
    this.water = new Water(decoder, this.atmosphere.water);
    this.player = new Player(this.ground);
    this.tools = new Tools(canvas);
    this.scene.add(
      this.atmosphere.group,
      this.solids.add(this.ground.group, this.props.group),
      this.water.group,
      this.culling.group,
      this.tools.brush,
    );
    this.camera.up.copy(UP);
    element("freeze").onclick = () => this.toggleFreeze();
    element("mode").onclick = () => void this.toggleWalking().catch(report);
    onKey((code) => {
      if (code === "KeyF") this.toggleWalking().catch(report);
      if (code === "KeyV") this.toggleFreeze();
      if (code === "KeyL") this.atmosphere.isLampOn = !this.atmosphere.isLampOn;
    });
  }

  /** This is what a link to this very view would hold. */
  get here(): Link | undefined {
    return this.link && { ...this.link, pose: this.isPlaced ? this.player.pose : undefined };
  }

  open(link: Link): void {
    this.stream?.close();
    this.ground.clear();
    this.water.clear();
    if (this.culling.isFrozen) this.toggleFreeze();
    this.link = link;
    this.setEffects(link.off);
    this.world = this.batch = undefined;
    this.lastLook = "";
    this.receivedBytes = 0;
    this.isPlaced = link.pose !== undefined;
    this.player.pose = link.pose ?? { at: [0, 0, 100], yaw: 0, pitch: 0 };
    this.camera.far = 4 * link.distance;
    showState("connecting", this.server.url);
    const onEvent = (event: StreamEvent): void => this.take(event);
    this.stream = new TileStream({
      ...this.server,
      world:
        "world" in link.source
          ? link.source.world
          : worldOf(link.source, randomName("preview"), true),
      eventRadius: EVENT_RADIUS,
      options: pb.TileOption.WITH_WATER | pb.TileOption.WITH_LEAN,
      onEvent,
    });
    this.look();
  }

  /** It turns these effects off, and all others on. */
  setEffects(off: Effect[]): void {
    if (this.link) this.link.off = off;
    this.atmosphere.setEffects(off);
  }

  draw(renderer: THREE.WebGLRenderer): void {
    const { camera, solids, ground, props, water } = this;
    camera.updateProjectionMatrix();
    const hasWater = water.group.children.length > 0;
    this.atmosphere.prepare(renderer, camera, solids, ground.version + props.version, hasWater);
    renderer.render(this.scene, camera);
  }

  /** It is called for each frame. */
  advance(seconds: number): void {
    const { world, player, link } = this;
    if (!world || !link) return;
    const waterLevel = this.water.levelAt(world, player.eye);
    player.update(seconds, this.hasGround(), waterLevel);
    this.camera.position.copy(player.eye);
    this.camera.lookAt(player.forward.add(player.eye));
    const isWet = player.eye.z < waterLevel;
    this.atmosphere.update(world, player.eye, this.isCovered, isWet, link.distance, seconds);
    this.tools.update(
      this.ground.cast(player.eye, player.forward, TOOL_REACH),
      this.stream?.client,
      world.name,
    );
  }

  /** It sends the camera to the server, and is called several times a second. */
  look(): void {
    // The stream reports a lost connection, and the next call asks again.
    if (this.world && this.stream?.client)
      this.water.sound(this.stream.client, this.world, this.player.eye).catch(() => undefined);
    if (!this.link || this.culling.isFrozen) return;
    const { eye, forward, velocity } = this.player;
    const [velocityX, velocityY, velocityZ] = velocity.toArray().map(Math.round);
    const camera = {
      ...{
        x: eye.x,
        y: eye.y,
        z: eye.z,
        forwardX: forward.x,
        forwardY: forward.y,
        forwardZ: forward.z,
      },
      ...{
        velocityX,
        velocityY,
        velocityZ,
        lookAhead: true,
        occlusion: true,
        fov: this.camera.fov,
        aspect: this.camera.aspect,
      },
      ...{
        screenHeight: this.canvas.clientHeight,
        pixelError: this.link.pixels,
        distance: this.viewDistance,
      },
    };
    const look = Object.values(camera)
      .map((value) => Number(value).toFixed(2))
      .join();
    if (look !== this.lastLook)
      this.stream?.look({ ...camera, rearRadius: REAR_RADIUS, budgetBytes: BUDGET_BYTES });
    this.lastLook = look;
  }

  /** It updates the page and the props, about twice a second, and returns the live figures. */
  refresh(): Record<string, string> {
    const { world, stream, batch, link, player } = this;
    if (!world || !stream || !link) return {};
    const strate = strateAt(world, player.eye.z);
    choose(element("strates"), strate);
    const title = "world" in link.source ? world.name : `Preview of seed ${world.seed}`;
    element("where").textContent = `${title} · ${player.eye.toArray().map(Math.round).join(", ")}`;
    this.isCovered = this.ground.cast(player.eye, UP, 400) !== undefined;
    if (stream.client && batch?.ready)
      this.props
        .fetch(stream.client, world.name, player.eye, world.strates[strate].openSky)
        .catch(report);
    if (this.culling.isFrozen) this.culling.refresh(stream).catch(report);
    document.body.ariaBusy = String(!batch || batch.waiting > 0 || !this.props.isComplete);
    return {
      Tiles: stream.tiles.size.toLocaleString("en"),
      Waiting: String(batch?.waiting ?? "–"),
      Triangles: this.ground.triangles.toLocaleString("en"),
      Received: `${(this.receivedBytes / 1e6).toFixed(1)} MB`,
      Detail: `${Math.round(100 * (batch?.detail ?? 1))}%`,
      Revision: String(batch?.revision ?? world.revision),
    };
  }

  private get viewDistance(): number {
    return Math.min(
      this.link?.distance ?? 0,
      this.world ? viewDistanceAt(this.world, this.player.eye.z) : Infinity,
    );
  }

  private hasGround(): boolean {
    const feet = this.player.eye.clone().addScaledVector(UP, -10);
    const { x, y, z } = feet.divideScalar(32).floor();
    return this.stream?.tiles.has(tileName({ lod: 0, x, y, z })) ?? false;
  }

  private async toggleWalking(): Promise<void> {
    const { player, world, stream } = this;
    if (!player.isWalking && world && stream?.client) {
      const at = await findOpenPlace(stream.client, world.name, player.pose.at);
      if (at) player.pose = { ...player.pose, at };
    }
    player.isWalking = !player.isWalking;
    element("mode").textContent = player.isWalking ? "Walking" : "Flying";
  }

  private toggleFreeze(): void {
    this.look();
    this.culling.toggle(this.camera, REAR_RADIUS, this.viewDistance);
    this.atmosphere.isClear = this.culling.isFrozen;
  }

  private take(event: StreamEvent): void {
    if (event.type === "opened") this.enter(event.world);
    if (event.type === "refused") toast(event.error.message);
    if (event.type === "lost") {
      const isTransient = TRANSIENT_ERRORS.includes(event.error.code);
      showState(
        isTransient ? "lost" : "refused",
        `${event.error.message}. ${adviceFor(event.error.code)}`,
      );
    }
    if (event.type !== "batch") return;
    this.ground.swap(event);
    this.water.swap(event);
    this.batch = event.batch;
    this.receivedBytes += event.batch.bytes;
    for (const { changed } of event.batch.edits) if (changed) this.props.touch(changed);
    if (event.batch.ready && this.isPlaced && document.body.dataset.state !== "playing")
      showState("playing");
  }

  private enter(world: pb.World): void {
    this.world = world;
    this.props.clear();
    this.atmosphere.setPalette(world.palette);
    this.tools.setPalette(world.palette);
    element("strates").replaceChildren(
      ...world.strates.map((strate) => button(strate.name, () => this.jump(strate))),
    );
    showState("loading");
    if (!this.isPlaced) this.jump(world.strates[0]);
  }

  private jump(strate: pb.Strate): void {
    const { world, stream } = this;
    if (!world || !stream?.client) return;
    arrive(stream.client, world.name, strate).then((pose) => {
      this.player.pose = pose;
      this.isPlaced = true;
      this.props.isComplete = false;
      this.lastLook = "";
    }, report);
  }
}
