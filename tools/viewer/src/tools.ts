// The tools change the ground where the player aims.
import { pb, type Client } from "karst-client";
import * as THREE from "three";
import { SHAPES, strokeOf, TOOLS, turnsOf, type Placement } from "./brushes.js";
import type { Hit } from "./ground.js";
import { button, choose, element, onKey, randomName, report, toast } from "./page.js";

export const TOOL_REACH = 240; // It is in voxels.
const REPEAT_MS = 160;
const UP = new THREE.Vector3(0, 0, 1);
const VOXELS_PER_CUBIC_METRE = 64;

export class Tools {
  readonly brush = new THREE.Mesh<THREE.BufferGeometry>(
    SHAPES[0].geometry,
    new THREE.MeshBasicMaterial({
      color: 0xf0b955,
      transparent: true,
      opacity: 0.12,
      depthWrite: false,
    }),
  );
  private readonly radius = element<HTMLInputElement>("radius");
  private readonly material = element<HTMLSelectElement>("material");
  private readonly shape = element<HTMLSelectElement>("shape");
  private readonly tilt = element<HTMLInputElement>("tilt");
  private palette: pb.Material[] = [];
  private tool = TOOLS[0];
  private plane?: THREE.Plane; // It goes through the first stroke of a press.
  private isHeld = false;
  private wasPressed = false; // A click may be over within one frame.
  private nextUse = 0;

  constructor(canvas: HTMLCanvasElement) {
    element("tools").append(
      ...TOOLS.map(({ name }, i) => button(`${i + 1} ${name}`, () => this.pick(i))),
    );
    this.pick(0);
    this.shape.append(...SHAPES.map(({ name }) => new Option(name)));
    const press = (): boolean => (this.isHeld = this.wasPressed = true);
    onKey((code) => {
      if (/^Digit[1-8]$/.test(code)) this.pick(Number(code.at(-1)) - 1);
      if (code === "KeyE") press();
      if (code === "KeyB")
        this.shape.selectedIndex = (this.shape.selectedIndex + 1) % SHAPES.length;
      if (code === "KeyT") this.tilt.checked = !this.tilt.checked;
    });
    canvas.onmousedown = () =>
      document.pointerLockElement ? press() : canvas.requestPointerLock().catch(report);
    for (const type of ["mouseup", "blur"]) addEventListener(type, () => (this.isHeld = false));
    addEventListener("keyup", (event) => (this.isHeld &&= event.code !== "KeyE"));
    canvas.addEventListener(
      "wheel",
      (event) => (this.radius.valueAsNumber -= Math.sign(event.deltaY)),
      { passive: true },
    );
    this.material.onchange = () => this.showSwatch();
  }

  setPalette(palette: pb.Material[]): void {
    const chosen = this.material.selectedOptions.item(0)?.text ?? "sandstone";
    this.palette = palette;
    this.material.replaceChildren(
      ...palette.map(({ id, name }) => new Option(name, String(id), false, name === chosen)),
    );
    this.showSwatch();
  }

  update(hit: Hit | undefined, client: Client | undefined, world: string): void {
    if (!this.isHeld || this.wasPressed) this.plane = undefined;
    const aim = hit && this.place(hit);
    this.brush.visible = aim !== undefined && document.pointerLockElement !== null;
    if (aim) {
      this.brush.geometry = SHAPES[this.shape.selectedIndex].geometry;
      this.brush.position.copy(aim.center);
      this.brush.rotation.copy(turnsOf(aim.up));
    }
    this.brush.scale.setScalar(this.radius.valueAsNumber);
    if (!(this.isHeld || this.wasPressed) || performance.now() < this.nextUse) return;
    this.wasPressed = false;
    if (!aim || !client) return toast(client ? "Nothing within reach" : "Not connected");
    this.nextUse = Infinity;
    this.plane ??= new THREE.Plane().setFromNormalAndCoplanarPoint(aim.up, aim.center);
    void this.use(aim, client, world)
      .catch(report)
      .finally(() => (this.nextUse = performance.now() + REPEAT_MS));
  }

  private pick(index: number): void {
    this.tool = TOOLS[index];
    choose(element("tools"), index);
  }

  private showSwatch(): void {
    element("swatch").style.background = new THREE.Color(
      this.palette[this.material.selectedIndex].color,
    ).getStyle();
  }

  /** A flattening that is held keeps the plane that it began on, so that it can level a road. */
  private place({ point, normal }: Hit): Placement {
    const { shape } = SHAPES[this.shape.selectedIndex];
    const up = this.tilt.checked ? normal : UP;
    const placement = { shape, center: point, up, radius: this.radius.valueAsNumber };
    if (this.tool.op === pb.StrokeOp.OP_FLATTEN && this.plane) {
      placement.center = this.plane.projectPoint(point, new THREE.Vector3());
      placement.up = this.plane.normal;
    } else if (shape === pb.StrokeShape.SHAPE_BOX && !this.tilt.checked) {
      placement.center = point.clone().round(); // Boxes on whole voxels join without a groove.
    }
    return placement;
  }

  private async use(placement: Placement, client: Client, world: string): Promise<void> {
    const { op } = this.tool;
    const stroke = strokeOf(this.tool, placement, Number(this.material.value));
    const { record } = await client.edit({
      world,
      id: randomName("viewer"),
      actor: "viewer",
      strokes: [stroke],
    });
    const mined = (record?.yields ?? []).filter(
      ({ removed }) => removed > 0 && op === pb.StrokeOp.OP_DIG,
    );
    const line = ({ material, removed }: pb.Yield): string =>
      `+${(removed / VOXELS_PER_CUBIC_METRE).toFixed(1)} m³ ${this.palette[material - 1].name}`;
    toast(record?.changed ? mined.map(line).join(" · ") : "Nothing changed");
  }
}
