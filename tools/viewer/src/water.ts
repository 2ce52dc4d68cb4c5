// The water holds the surfaces that come with the stream's tiles, and knows the level at the eye.
import { pb, tileName, type Client, type Decoder, type StreamEvent } from "karst-client";
import * as THREE from "three";
import { strateAt } from "./atmosphere.js";

const UNIT = 256;
/** These depths under the eye are asked about, in voxels. The second finds water before a dive. */
const SOUNDINGS = [0, 5];

export class Water {
  readonly group = new THREE.Group();
  private readonly meshes = new Map<string, THREE.Mesh>();
  private soundedLevel = -Infinity;
  private soundedAt = "";
  private isSounding = false;

  constructor(
    private readonly decoder: Decoder,
    private readonly material: THREE.Material,
  ) {}

  swap({ drops, adds }: Extract<StreamEvent, { type: "batch" }>): void {
    for (const name of [...drops, ...adds.map(tileName)]) this.drop(name);
    for (const tile of adds) this.put(tile);
  }

  clear(): void {
    for (const name of this.meshes.keys()) this.drop(name);
    this.soundedLevel = -Infinity;
    this.soundedAt = "";
  }

  /** It gives the level of the water at the eye, or -Infinity where that is dry. */
  levelAt(world: pb.World, eye: THREE.Vector3): number {
    const strate = world.strates[strateAt(world, eye.z)];
    if (strate.waterByColumns) return this.soundedLevel;
    return strate.hasWater ? Number(strate.water) / UNIT : -Infinity;
  }

  /** A surface overhead does not tell a flooded hole from a dry cave, so the server is asked. */
  async sound(client: Client, world: pb.World, eye: THREE.Vector3): Promise<void> {
    const [x, y, z] = eye.toArray().map((value) => BigInt(Math.round(value * UNIT)));
    const at = [x, y, z].join();
    if (this.isSounding || at === this.soundedAt) return;
    if (!world.strates[strateAt(world, eye.z)].waterByColumns) return;
    const kind = pb.QueryKind.QUERY_POINT;
    const queries = SOUNDINGS.map((depth) => ({ kind, x, y, z: z - BigInt(depth * UNIT) }));
    this.isSounding = true;
    try {
      const { answers } = await client.runQueries({ world: world.name, queries });
      const wet = answers.find((answer) => answer.underwater);
      this.soundedLevel = Number(wet?.water.value ?? -Infinity) / UNIT;
      this.soundedAt = at;
    } finally {
      this.isSounding = false;
    }
  }

  private drop(name: string): void {
    this.meshes.get(name)?.removeFromParent().geometry.dispose();
    this.meshes.delete(name);
  }

  private put(tile: pb.Tile): void {
    const surface = tile.state === pb.TileState.TILE_SURFACE && this.decoder.water(tile);
    if (!surface) return;
    const geometry = new THREE.BufferGeometry()
      .setAttribute("position", new THREE.BufferAttribute(surface.positions, 3))
      .setIndex(new THREE.BufferAttribute(surface.indices, 1));
    const mesh = new THREE.Mesh(geometry, this.material);
    mesh.position.fromArray(surface.origin);
    mesh.scale.setScalar(surface.scale);
    this.group.add(mesh);
    this.meshes.set(tileName(tile), mesh);
  }
}
