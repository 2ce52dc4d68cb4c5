// A link is the address's fragment, which holds all that it takes to see the same thing.

import type { Init, pb } from "karst-client";
import { EFFECTS, type Effect } from "./effects.js";

/** A source is a world of the server, or the seed and layout of a preview. */
export type Source = { world: string } | PreviewSettings;

export interface PreviewSettings {
  seed: bigint;
  preset?: string;
  layout?: string;
}

export function worldOf(
  { seed, preset = "depths", layout }: PreviewSettings,
  name: string,
  temporary: boolean,
): Init<typeof pb.CreateWorldSchema> {
  const terrain =
    layout === undefined
      ? ({ case: "preset", value: preset } as const)
      : ({ case: "layout", value: new TextEncoder().encode(layout) } as const);
  return { name, seed, terrain, layoutName: "layout", temporary };
}

export interface Pose {
  at: number[];
  /** Both are in radians. Yaw is anticlockwise from x, and pitch is up from level. */
  yaw: number;
  pitch: number;
}

export interface Link {
  source: Source;
  pose?: Pose;
  pixels: number;
  distance: number;
  off: Effect[];
}

export function parseSeed(text: string): bigint {
  if (!/^\d+$/.test(text.trim()) || BigInt(text) >= 2n ** 64n)
    throw new Error("A seed is a whole number from 0 to 18446744073709551615.");
  return BigInt(text);
}

async function pack(text: string): Promise<string> {
  const packed = new Response(
    new Blob([text]).stream().pipeThrough(new CompressionStream("deflate")),
  );
  return btoa(String.fromCharCode(...new Uint8Array(await packed.arrayBuffer())));
}

async function unpack(text: string): Promise<string> {
  try {
    const packed = new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);
    return await new Response(
      packed.stream().pipeThrough(new DecompressionStream("deflate")),
    ).text();
  } catch {
    throw new Error("The layout in this link is damaged or cut short.");
  }
}

/** A token in the address moves to this tab's storage, so that no copied link has it. */
export function readToken(): string {
  const fields = new URLSearchParams(location.hash.slice(1));
  const given = fields.get("token");
  if (given !== null) {
    sessionStorage.setItem("token", given);
    fields.delete("token");
    history.replaceState(null, "", `#${fields.toString()}`);
  }
  return sessionStorage.getItem("token") ?? "";
}

export async function readLink(): Promise<Link> {
  const fields = Object.fromEntries(new URLSearchParams(location.hash.slice(1))) as Partial<
    Record<string, string>
  >;
  const { world = "demo", seed, preset, layout } = fields;
  const at = fields.at?.split(",").map(Number) ?? [];
  const isPose = at.length === 5 && at.every(Number.isFinite);
  return {
    source:
      (seed ?? preset ?? layout)
        ? { seed: parseSeed(seed ?? "1"), preset, layout: layout && (await unpack(layout)) }
        : { world },
    pose: isPose ? { at: at.slice(0, 3), yaw: at[3], pitch: at[4] } : undefined,
    pixels: Number(fields.pixels) || 8,
    distance: Math.min(Math.max(Number(fields.distance) || 8000, 64), 65536),
    off: EFFECTS.filter((name) => fields[name] === "0"),
  };
}

export async function writeLink({ source, pose, pixels, distance, off }: Link): Promise<string> {
  const fields = new URLSearchParams("world" in source ? source : { seed: String(source.seed) });
  if ("seed" in source && source.layout) fields.set("layout", await pack(source.layout));
  else if ("seed" in source && source.preset) fields.set("preset", source.preset);
  if (pixels !== 8) fields.set("pixels", String(pixels));
  if (distance !== 8000) fields.set("distance", String(distance));
  for (const name of off) fields.set(name, "0");
  const at = pose && [...pose.at, pose.yaw, pose.pitch].map((value) => +value.toFixed(2)).join();
  return `#${fields.toString()}${at ? `&at=${at}` : ""}`;
}
