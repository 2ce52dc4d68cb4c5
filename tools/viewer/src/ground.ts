// The ground holds the stream's tiles as meshes, which the player also aims at and stands on.
import { pb, tileName, type Decoder, type StreamEvent } from "karst-client";
import * as THREE from "three";

const TILE = 32;
const FINISH = { seamless: true, blend: true, simplify: 1 / 8 };

export interface Hit {
  point: THREE.Vector3;
  normal: THREE.Vector3;
}

export class Ground {
  readonly group = new THREE.Group();
  triangles = 0;
  /** It rises with each change of the meshes. */
  version = 0;
  private readonly meshes = new Map<string, THREE.Mesh>();

  constructor(
    private readonly decoder: Decoder,
    private readonly material: THREE.Material,
  ) {}

  swap({ drops, adds, reskirted }: Extract<StreamEvent, { type: "batch" }>): void {
    for (const name of drops) this.drop(name);
    for (const tile of [...adds, ...reskirted]) this.put(tile);
  }

  clear(): void {
    for (const name of this.meshes.keys()) this.drop(name);
  }

  /** It tells where a ray first meets the ground within that distance. */
  cast(from: THREE.Vector3, direction: THREE.Vector3, distance: number): Hit | undefined {
    const hit = new THREE.Raycaster(from, direction, 0, distance)
      .intersectObjects(this.group.children, false)
      .at(0);
    return hit?.face ? { point: hit.point, normal: hit.face.normal } : undefined;
  }

  /** It gives the triangles of LOD 0, without skirts, that may touch the box. */
  trianglesIn(box: THREE.Box3): THREE.Triangle[] {
    const [low, high] = [box.min, box.max].map((corner) =>
      corner.clone().divideScalar(TILE).floor(),
    );
    const found: THREE.Triangle[] = [];
    for (let z = low.z; z <= high.z; z++)
      for (let y = low.y; y <= high.y; y++)
        for (let x = low.x; x <= high.x; x++) {
          const mesh = this.meshes.get(tileName({ lod: 0, x, y, z }));
          if (mesh) collect(mesh, box, found);
        }
    return found;
  }

  private drop(name: string): void {
    const mesh = this.meshes.get(name);
    if (!mesh) return;
    this.triangles -= (mesh.geometry.index?.count ?? 0) / 3;
    mesh.removeFromParent().geometry.dispose();
    this.meshes.delete(name);
    this.version++;
  }

  private put(tile: pb.Tile): void {
    this.drop(tileName(tile));
    if (
      tile.state === pb.TileState.TILE_AIR ||
      (tile.state === pb.TileState.TILE_SOLID && !tile.skirts)
    )
      return;
    const {
      positions,
      normals,
      blendIds,
      blendWeights,
      indices,
      surfaceIndexCount,
      origin,
      scale,
    } = this.decoder.mesh(tile, tile.skirts, FINISH);
    if (indices.length === 0 || !blendIds || !blendWeights) return;
    const geometry = new THREE.BufferGeometry()
      .setAttribute("position", new THREE.BufferAttribute(positions, 3))
      .setAttribute("normal", new THREE.BufferAttribute(normals, 3, true))
      .setAttribute("blendIds", new THREE.BufferAttribute(blendIds, 4))
      .setAttribute("blendWeights", new THREE.BufferAttribute(blendWeights, 4, true))
      .setIndex(new THREE.BufferAttribute(indices, 1));
    geometry.boundingBox = new THREE.Box3(new THREE.Vector3(), new THREE.Vector3().setScalar(8192));
    geometry.boundingSphere = geometry.boundingBox.getBoundingSphere(new THREE.Sphere());
    const mesh = new THREE.Mesh(geometry, this.material);
    mesh.userData.surfaceIndexCount = surfaceIndexCount;
    mesh.position.fromArray(origin);
    mesh.scale.setScalar(scale);
    mesh.updateMatrixWorld();
    mesh.matrixAutoUpdate = mesh.matrixWorldAutoUpdate = false;
    this.group.add(mesh);
    this.meshes.set(tileName(tile), mesh);
    this.triangles += indices.length / 3;
    this.version++;
  }
}

function collect(mesh: THREE.Mesh, box: THREE.Box3, found: THREE.Triangle[]): void {
  const { position } = mesh.geometry.attributes;
  const indices = mesh.geometry.index?.array ?? [];
  const corner = (i: number, into: THREE.Vector3): THREE.Vector3 =>
    into.fromBufferAttribute(position, indices[i]).multiply(mesh.scale).add(mesh.position);
  const triangle = new THREE.Triangle();
  const corners = [triangle.a, triangle.b, triangle.c];
  const bounds = new THREE.Box3();
  for (let i = 0; i < (mesh.userData.surfaceIndexCount as number); i += 3) {
    corners.forEach((into, k) => corner(i + k, into));
    if (bounds.setFromPoints(corners).intersectsBox(box)) found.push(triangle.clone());
  }
}
