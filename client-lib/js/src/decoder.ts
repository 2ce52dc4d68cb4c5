import { fromBinary } from "@bufbuild/protobuf";
import { blake2b } from "@noble/hashes/blake2b";
import { decompress } from "fzstd";
import { KarstError } from "./error.js";
import { type Prop, PropsSchema, type Tile } from "./gen/karst_pb.js";

/** A mesh is in Karst's axes, with Z up. Anticlockwise triangles face the air. */
export interface Mesh {
  /** They are x, y, z from the tile's corner, 0 to 8192. */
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
}

/** karst_core.h explains these. Pointers are offsets into `memory`. */
interface Core {
  memory: WebAssembly.Memory;
  malloc(size: number): number;
  karst_scratch_size(): number;
  karst_scratch_init(memory: number, size: number, isa: number): number;
  karst_tile_mesh(
    scratch: number,
    packed: number,
    size: number,
    skirts: number,
    mesh: number,
  ): number;
}

const PACKED_MAX = 1 << 19;
const PRODUCT_MAX = 16 << 20;
const MESH_WORDS = 20;

/** It gives the packed tile, and the bytes of the Props message that came with it. */
function partsOf(tile: Tile): [Uint8Array, Uint8Array] {
  const content = Decoder.content(tile);
  if (!tile.withProps) return [content, new Uint8Array()];
  const head = new DataView(content.buffer, content.byteOffset);
  const end = content.length < 4 ? Infinity : 4 + head.getUint32(0, true);
  if (end > content.length) throw new KarstError("bad_tile", "the tile is cut short");
  return [content.subarray(4, end), content.subarray(end)];
}

/** A decoder checks tiles, and rebuilds meshes with the same code as every other client. */
export class Decoder {
  private readonly scratch: number;
  private readonly input: number;
  private readonly result: number;

  private constructor(private readonly core: Core) {
    const size = core.karst_scratch_size();
    this.scratch = core.karst_scratch_init(core.malloc(size), size, 0);
    this.input = core.malloc(PACKED_MAX);
    this.result = core.malloc(4 * MESH_WORDS);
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
    return tile.withProps ? fromBinary(PropsSchema, partsOf(tile)[1]).props : [];
  }

  /** It meshes a packed tile, by default with its view's skirts. The arrays are yours. */
  mesh(tile: Tile, skirts = tile.skirts): Mesh {
    const [content] = partsOf(tile);
    const { buffer } = this.core.memory;
    const fits = content.length <= PACKED_MAX;
    if (fits) new Uint8Array(buffer).set(content, this.input);
    if (
      !fits ||
      this.core.karst_tile_mesh(this.scratch, this.input, content.length, skirts, this.result)
    )
      throw new KarstError("bad_tile", "the tile is not a packed one");
    const [positions, normals, materials, indices, vertexCount, indexCount, , surfaceIndexCount] =
      new Uint32Array(buffer, this.result, MESH_WORDS);
    const side = 32 * 2 ** tile.lod;
    return {
      positions: new Uint16Array(buffer, positions, 3 * vertexCount).slice(),
      normals: new Int16Array(buffer, normals, 3 * vertexCount).slice(),
      materials: new Uint8Array(buffer, materials, vertexCount).slice(),
      indices: new Uint32Array(buffer, indices, indexCount).slice(),
      surfaceIndexCount,
      origin: [tile.x * side, tile.y * side, tile.z * side],
      scale: side / 8192,
    };
  }
}
