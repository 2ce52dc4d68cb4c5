// The tools dig, fill and paint where the player aims.
import { pb, type Client } from "karst-client";
import * as THREE from "three";
import { button, choose, element, onKey, randomName, report, toast } from "./page.js";

const TOOLS = [
  { name: "Dig", op: pb.StrokeOp.OP_DIG },
  { name: "Fill", op: pb.StrokeOp.OP_FILL },
  { name: "Paint", op: pb.StrokeOp.OP_PAINT },
  { name: "Restore", op: pb.StrokeOp.OP_RESTORE },
];
export const TOOL_REACH = 240; // It is in voxels.
const REPEAT_MS = 160;
const VOXELS_PER_CUBIC_METRE = 64;

export class Tools {
  readonly brush = new THREE.Mesh(
    new THREE.SphereGeometry(1, 24, 16),
    new THREE.MeshBasicMaterial({
      color: 0xf0b955,
      transparent: true,
      opacity: 0.12,
      depthWrite: false,
    }),
  );
  private readonly radius = element<HTMLInputElement>("radius");
  private readonly material = element<HTMLSelectElement>("material");
  private palette: pb.Material[] = [];
  private tool = 0;
  private isHeld = false;
  private wasPressed = false; // A click may be over within one frame.
  private nextUse = 0;

  constructor(canvas: HTMLCanvasElement) {
    element("tools").append(
      ...TOOLS.map(({ name }, i) => button(`${i + 1} ${name}`, () => this.pick(i))),
    );
    this.pick(0);
    const press = (): boolean => (this.isHeld = this.wasPressed = true);
    onKey((code) => {
      if (/^Digit[1-4]$/.test(code)) this.pick(Number(code.at(-1)) - 1);
      if (code === "KeyE") press();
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

  update(aim: THREE.Vector3 | undefined, client: Client | undefined, world: string): void {
    this.brush.visible = aim !== undefined && document.pointerLockElement !== null;
    if (aim) this.brush.position.copy(aim);
    this.brush.scale.setScalar(this.radius.valueAsNumber);
    if (!(this.isHeld || this.wasPressed) || performance.now() < this.nextUse) return;
    this.wasPressed = false;
    if (!aim || !client) return toast(client ? "Nothing within reach" : "Not connected");
    this.nextUse = Infinity;
    void this.use(aim, client, world)
      .catch(report)
      .finally(() => (this.nextUse = performance.now() + REPEAT_MS));
  }

  private pick(tool: number): void {
    choose(element("tools"), (this.tool = tool));
  }

  private showSwatch(): void {
    element("swatch").style.background = new THREE.Color(
      this.palette[this.material.selectedIndex].color,
    ).getStyle();
  }

  private async use(aim: THREE.Vector3, client: Client, world: string): Promise<void> {
    const { op } = TOOLS[this.tool];
    const [x, y, z] = aim.toArray().map((value) => BigInt(Math.round(256 * value)));
    const material =
      op === pb.StrokeOp.OP_FILL || op === pb.StrokeOp.OP_PAINT ? Number(this.material.value) : 0;
    const stroke = {
      op,
      shape: pb.StrokeShape.SHAPE_SPHERE,
      x,
      y,
      z,
      radius: 256 * this.radius.valueAsNumber,
      material,
    };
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
