// These are the tools and shapes that the viewer offers, and the strokes that they make.
import { pb, type Init } from "karst-client";
import * as THREE from "three";

const UNIT = 256;
const TURN = 65536;
const NORMAL_LENGTH = 65536; // Only the ratios count, but the history shows this length as 1.
const { StrokeOp: Op, StrokeShape: Shape } = pb;

export interface Tool {
  name: string;
  op: pb.StrokeOp;
  /** It is in voxels for sculpting, and a share for smoothing and flattening. */
  strength?: number;
  takesMaterial?: boolean;
}

export const TOOLS: Tool[] = [
  { name: "Dig", op: Op.OP_DIG },
  { name: "Fill", op: Op.OP_FILL, takesMaterial: true },
  { name: "Paint", op: Op.OP_PAINT, takesMaterial: true },
  { name: "Restore", op: Op.OP_RESTORE },
  { name: "Raise", op: Op.OP_SCULPT, strength: 1 },
  { name: "Lower", op: Op.OP_SCULPT, strength: -1 },
  { name: "Smooth", op: Op.OP_SMOOTH, strength: 1 },
  { name: "Flatten", op: Op.OP_FLATTEN, strength: 1 },
];

/** Each geometry reaches 1 from its centre, and stands along z. */
export const SHAPES = [
  { name: "Sphere", shape: Shape.SHAPE_SPHERE, geometry: new THREE.SphereGeometry(1, 24, 16) },
  { name: "Box", shape: Shape.SHAPE_BOX, geometry: new THREE.BoxGeometry(2, 2, 2) },
  {
    name: "Cylinder",
    shape: Shape.SHAPE_CYLINDER,
    geometry: new THREE.CylinderGeometry(1, 1, 2, 24).rotateX(Math.PI / 2),
  },
  {
    name: "Cone",
    shape: Shape.SHAPE_CONE,
    geometry: new THREE.ConeGeometry(1, 2, 24).rotateX(Math.PI / 2),
  },
];

/** This is a shape in its place. Lengths are in voxels, and `up` has length 1. */
export interface Placement {
  shape: pb.StrokeShape;
  center: THREE.Vector3;
  up: THREE.Vector3;
  radius: number;
}

/** It gives the pitch and the yaw that stand a shape along `up`. */
export function turnsOf(up: THREE.Vector3): THREE.Euler {
  const pitch = Math.atan2(Math.hypot(up.x, up.y), up.z);
  return new THREE.Euler(0, pitch, Math.atan2(up.y, up.x), "ZYX");
}

export function strokeOf(
  tool: Tool,
  { shape, center, up, radius }: Placement,
  material: number,
): Init<typeof pb.StrokeSchema> {
  const [x, y, z] = center.toArray().map((value) => BigInt(Math.round(UNIT * value)));
  const stroke: Init<typeof pb.StrokeSchema> = { op: tool.op, shape, x, y, z };
  stroke.strength = UNIT * (tool.strength ?? 0);
  stroke.material = tool.takesMaterial ? material : 0;
  if (shape === Shape.SHAPE_BOX) stroke.sizeX = stroke.sizeY = stroke.sizeZ = 2 * UNIT * radius;
  else stroke.radius = UNIT * radius;
  if (shape === Shape.SHAPE_CYLINDER || shape === Shape.SHAPE_CONE)
    stroke.height = 2 * UNIT * radius;
  if (shape !== Shape.SHAPE_SPHERE) {
    const inTurns = (angle: number): number =>
      (Math.round((angle / (2 * Math.PI)) * TURN) + TURN) % TURN;
    const turns = turnsOf(up);
    [stroke.pitch, stroke.yaw] = [inTurns(turns.y), inTurns(turns.z)];
  }
  if (tool.op === Op.OP_FLATTEN)
    [stroke.normalX, stroke.normalY, stroke.normalZ] = up
      .toArray()
      .map((part) => Math.round(NORMAL_LENGTH * part));
  return stroke;
}
