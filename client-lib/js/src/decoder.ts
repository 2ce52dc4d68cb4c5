import { fromBinary } from "@bufbuild/protobuf";
import { blake2b } from "@noble/hashes/blake2b";
import { decompress } from "fzstd";
import { KarstError } from "./error.js";
import { type Prop, PropsSchema, type Tile } from "./gen/karst_pb.js";

/** A mesh is in Karst's axes, with Z up. Anticlockwise triangles face the air. */
export interface Mesh {
  /** They are x, y, z from the origin. A tile's side is 8192. */
  positions: Uint16Array;
  /** They are x, y, z of length 32767. */
  normals: Int16Array;
  materials: Uint8Array;
  indices: Uint32Array;
  /** The skirts' indices follow this many. */
  surfaceIndexCount: number;
  /** In voxels, a vertex is at `origin + position * scale`. */
  origin: [number, number, number];
  scale: number;
  /**
   * With `blend`, each vertex has four material ids, and four weights that add up to 255. A
   * triangle's vertices have the same ids in the same order, so the weights can be interpolated.
   */
  blendIds?: Uint8Array;
  blendWeights?: Uint8Array;
}

/** This is what to do to a mesh once it is rebuilt. docs/meshes.md explains each. */
export interface Finish {
  /** Skirts look like the ground beside them, so that borders between LODs do not show. */
  seamless?: boolean;
  /** The mesh gets `blendIds` and `blendWeights`. */
  blend?: boolean;
  /** Skirts meet each other vertex to vertex. */
  closed?: boolean;
  /** Triangles are merged while the surface moves by no more than this many cells, up to 1. */
  simplify?: number;
}

/** karst_core.h and karst_finish.h explain these. Pointers are offsets into `memory`. */
interface Core {
  memory: WebAssembly.Memory;
  malloc(size: number): number;
  free(memory: number): void;
  karst_scratch_size(): number;
  karst_scratch_init(memory: number, size: number, isa: number): number;
  karst_tile_mesh(
    scratch: number,
    packed: number,
    size: number,
    skirts: number,
    mesh: number,
  ): number;
  karst_water_unpack(packed: number, size: number, mesh: number): number;
  karst_finish_size(mesh: number, finish: number): number;
  karst_finish_mesh(
    memory: number,
    size: number,
    scratch: number,
    mesh: number,
    finish: number,
    finished: number,
  ): number;
}

const PACKED_MAX = 1 << 19;
const PRODUCT_MAX = 16 << 20;
const MESH_WORDS = 20;
const FINISH_WORDS = 2;
/** These are the bits of a karst_finish's options. */
const [SEAMLESS, BLEND, CLOSED] = [1, 2, 4];
const WATER_MESH_BYTES = 1 << 16;
/** Water is measured from this many tiles under its own. */
const WATER_DROP = 4;

/** These are the numbers of a bundle's parts. */
const [GROUND, PROPS, WATER] = [0, 1, 2];

/** It gives no bytes for a part that the tile lacks. */
function partOf(tile: Tile, part: number): Uint8Array {
  if (!tile.isBundle) return part === GROUND ? Decoder.content(tile) : new Uint8Array();
  const content = Decoder.content(tile);
  const heads = new DataView(content.buffer, content.byteOffset);
  for (let at = 0, end; at < content.length; at = end) {
    end = at + 4 > content.length ? Infinity : at + 4 + (heads.getUint32(at, true) >>> 8);
    if (end > content.length) throw new KarstError("bad_tile", "the tile is cut short");
    if (content[at] === part) return content.subarray(at + 4, end);
  }
  return new Uint8Array();
}

/** A decoder checks tiles, and rebuilds meshes with the same code as every other client. */
export class Decoder {
  private readonly scratch: number;
  private readonly input: number;
  private readonly result: number;
  private readonly options: number;
  /** Meshes are finished here. It grows to suit the largest. */
  private room = { at: 0, size: 0 };

  private constructor(private readonly core: Core) {
    const size = core.karst_scratch_size();
    this.scratch = core.karst_scratch_init(core.malloc(size), size, 0);
    this.input = core.malloc(PACKED_MAX);
    this.result = core.malloc(WATER_MESH_BYTES);
    this.options = core.malloc(4 * FINISH_WORDS);
  }

  /** It makes a decoder from the bytes of this package's karst.wasm. */
  static async load(wasm: BufferSource): Promise<Decoder> {
    const { instance } = await WebAssembly.instantiate(wasm);
    return new Decoder(instance.exports as unknown as Core);
  }

  /** It gives a tile's uncompressed bytes, and throws "bad_tile" unless they match its hash. */
  static content(tile: Tile): Uint8Array {
    const damaged = (): KarstError =>
      new KarstError(
        "bad_tile",
        `tile (${tile.x}, ${tile.y}, ${tile.z}) at LOD ${tile.lod} is damaged`,
      );
    if (tile.size > PRODUCT_MAX) throw damaged();
    let content: Uint8Array;
    try {
      content = decompress(tile.data, new Uint8Array(tile.size));
    } catch {
      throw damaged();
    }
    if (blake2b(content, { dkLen: 16 }).some((byte, i) => byte !== tile.hash[i])) throw damaged();
    return content;
  }

  /** It gives the props that came with a tile, if any did. */
  static props(tile: Tile): Prop[] {
    return fromBinary(PropsSchema, partOf(tile, PROPS)).props;
  }

  /** It meshes a packed tile, by default with its view's skirts. The arrays are yours. */
  mesh(tile: Tile, skirts = tile.skirts, finish: Finish = {}): Mesh {
    const size = this.copyIn(partOf(tile, GROUND));
    if (this.core.karst_tile_mesh(this.scratch, this.input, size, skirts, this.result))
      throw new KarstError("bad_tile", "the tile is not a packed one");
    this.finish(finish);
    const mesh = this.copyOut(tile, 0);
    if (finish.blend) {
      const { buffer } = this.core.memory;
      const [ids, weights] = new Uint32Array(buffer, this.result + 4 * MESH_WORDS, 2);
      mesh.blendIds = new Uint8Array(buffer, ids, 4 * mesh.materials.length).slice();
      mesh.blendWeights = new Uint8Array(buffer, weights, 4 * mesh.materials.length).slice();
    }
    return mesh;
  }

  /** It meshes the surface of the water that came with a tile, if any did. Its triangles face up. */
  water(tile: Tile): Mesh | undefined {
    const size = this.copyIn(partOf(tile, WATER));
    if (size === 0) return undefined;
    if (this.core.karst_water_unpack(this.input, size, this.result))
      throw new KarstError("bad_tile", "the tile's water is damaged");
    return this.copyOut(tile, WATER_DROP);
  }

  /** It turns the karst_mesh at `result` into a karst_finished_mesh. */
  private finish({ seamless, blend, closed, simplify = 0 }: Finish): void {
    if (!(simplify >= 0 && simplify <= 1))
      throw new KarstError("bad_request", `simplify must be from 0 to 1 cell, not ${simplify}`);
    const { core, result, options } = this;
    new Uint32Array(core.memory.buffer, options, FINISH_WORDS).set([
      (seamless ? SEAMLESS : 0) | (blend ? BLEND : 0) | (closed ? CLOSED : 0),
      Math.floor(simplify * 256),
    ]);
    const size = core.karst_finish_size(result, options);
    if (size > this.room.size) {
      core.free(this.room.at);
      const at = core.malloc(size);
      this.room = { at, size: at ? size : 0 };
    }
    if (core.karst_finish_mesh(this.room.at, this.room.size, this.scratch, result, options, result))
      throw new KarstError("no_memory", "there is no memory to finish the mesh");
  }

  private copyIn(part: Uint8Array): number {
    if (part.length > PACKED_MAX) throw new KarstError("bad_tile", "the tile is not a packed one");
    new Uint8Array(this.core.memory.buffer).set(part, this.input);
    return part.length;
  }

  private copyOut(tile: Tile, drop: number): Mesh {
    const { buffer } = this.core.memory;
    const [positions, normals, materials, indices, vertexCount, indexCount, , surfaceIndexCount] =
      new Uint32Array(buffer, this.result, MESH_WORDS);
    const side = 32 * 2 ** tile.lod;
    return {
      positions: new Uint16Array(buffer, positions, 3 * vertexCount).slice(),
      normals: new Int16Array(buffer, normals, 3 * vertexCount).slice(),
      materials: new Uint8Array(buffer, materials, vertexCount).slice(),
      indices: new Uint32Array(buffer, indices, indexCount).slice(),
      surfaceIndexCount,
      origin: [tile.x * side, tile.y * side, (tile.z - drop) * side],
      scale: side / 8192,
    };
  }
}
