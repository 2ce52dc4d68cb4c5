// This file finds where a jump to a strate ends.
import { pb, type Client } from "karst-client";
import type { Pose } from "./link.js";
import { EYE_HEIGHT } from "./player.js";

const UNIT = 256;
const DIRECTIONS = 16;
const OVERLOOK = 70; // Under an open sky, the eye starts this many voxels above the ground.

/** It gives a pose on the strate's landing, facing the longest view. */
export async function arrive(client: Client, world: string, strate: pb.Strate): Promise<Pose> {
  const z = Number(strate.landing) / UNIT + (strate.openSky ? OVERLOOK : EYE_HEIGHT + 0.5);
  const yaws = Array.from({ length: DIRECTIONS }, (_, i) => (2 * Math.PI * i) / DIRECTIONS);
  const queries = yaws.map((yaw) => ({
    kind: pb.QueryKind.QUERY_RAY,
    z: BigInt(Math.round(z * UNIT)),
    directionX: Math.round(1000 * Math.cos(yaw)),
    directionY: Math.round(1000 * Math.sin(yaw)),
    distance: 256 * UNIT,
  }));
  const views = (await client.runQueries({ world, queries })).answers.map(
    (answer) => answer.distance,
  );
  return {
    // Software rasterisers misdraw triangles with a corner in the eye's plane, so avoid the
    // lattice. Far skirts that they see edge on show through the ground, so avoid tiles' faces too.
    at: strate.openSky ? [3.3, 2.7, z] : [0.3, 0.2, z],
    yaw: yaws[views.indexOf(Math.max(...views))],
    pitch: strate.openSky ? -0.15 : 0,
  };
}

/** It tells where to stand instead, if the eye is in rock and there is room near by. */
export async function findOpenPlace(
  client: Client,
  world: string,
  eye: number[],
): Promise<number[] | undefined> {
  const [x, y, z] = eye.map((value) => BigInt(Math.round(value * UNIT)));
  const queries = [pb.QueryKind.QUERY_POINT, pb.QueryKind.QUERY_SPAWN].map((kind) => ({
    kind,
    x,
    y,
    z,
  }));
  const [rock, room] = (await client.runQueries({ world, queries })).answers;
  if (!rock.hit || !room.hit) return undefined;
  return [Number(room.x) / UNIT, Number(room.y) / UNIT, Number(room.z) / UNIT + EYE_HEIGHT];
}
