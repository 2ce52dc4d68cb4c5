import { Client, type ClientOptions, type Init } from "./client.js";
import { KarstError } from "./error.js";
import type * as pb from "./gen/karst_pb.js";

export type StreamEvent =
  /** This comes on each connection. */
  | { type: "opened"; world: pb.World }
  /** Swap all of it in within one frame. An add may have the name of a tile that it replaces. */
  | { type: "batch"; drops: string[]; adds: pb.Tile[]; reskirted: pb.Tile[]; batch: pb.Batch }
  /** A camera or anchors were not taken. The last good ones stand. */
  | { type: "refused"; error: KarstError }
  /** The connection or the view failed. The stream keeps its tiles, and will try again. */
  | { type: "lost"; error: KarstError; retryMs: number };

export interface StreamOptions extends ClientOptions {
  /** It is a name, or a world to create on each connection, such as a temporary one. */
  world: string | Init<typeof pb.CreateWorldSchema>;
  /**
   * Edits within this many voxels come in `batch.edits`. If the stream falls behind, `batch.missedEdits`
   * counts those that were left out, which lie after the revision `batch.missedAfter`.
   */
  eventRadius?: number;
  /** Tiles of this many LODs, from 0 on and at most 3, come with props for `Decoder.props`. */
  propLods?: number;
  /** With `pb.TileOption.WITH_WATER`, all tiles come with their water for `Decoder.water`. */
  options?: number;
  onEvent(event: StreamEvent): void;
}

type Focus = NonNullable<Init<typeof pb.UpdateViewSchema>["focus"]>;

const REFUSALS = ["bad_request", "out_of_range", "too_large", "unsupported"];
const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 5000;

/** It gives the key of `TileStream.tiles`: "lod,x,y,z". */
export function tileName(tile: { lod: number; x: number; y: number; z: number }): string {
  return `${tile.lod},${tile.x},${tile.y},${tile.z}`;
}

/**
 * A stream keeps the tiles around a camera or anchors up to date. It connects once it has either.
 */
export class TileStream {
  /** Tiles of air have no data. */
  readonly tiles = new Map<string, pb.Tile>();
  /** Use it for edits and queries, while there is a connection. */
  client?: Client;

  private focus?: Focus;
  private sentFocus?: Focus;
  private isAwaiting = false;
  private view = 0n;
  private shown: { terrainId?: Uint8Array; digest?: bigint } = {};
  /** After a reconnection, no node may show an older revision of the world than this. */
  private oldest?: { worldId: Uint8Array; minRevision: bigint };
  private retryMs = FIRST_RETRY_MS;
  private timer?: ReturnType<typeof setTimeout>;
  private isClosed = false;

  constructor(private readonly options: StreamOptions) {}

  /** Call it as often as you like: only the latest is sent. */
  look(value: Init<typeof pb.CameraSchema>): void {
    this.refocus({ case: "camera", value });
  }

  anchor(anchors: Init<typeof pb.AnchorSchema>[]): void {
    this.refocus({ case: "anchors", value: { anchors } });
  }

  /** It gives lod, x, y, z and a TileReason for each tile that the server has judged. */
  async report(): Promise<number[]> {
    if (!this.client || !this.view) return [];
    const value = { view: this.view, report: true };
    return (await this.client.call({ case: "updateView", value }, "report")).tiles;
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
    this.client?.close();
  }

  private refocus(focus: Focus): void {
    const isFirst = !this.focus;
    this.focus = focus;
    if (isFirst) void this.connect();
    else void this.sendFocus();
  }

  private async sendFocus(): Promise<void> {
    while (this.client && this.view && !this.isAwaiting && this.focus !== this.sentFocus) {
      const value = { view: this.view, focus: (this.sentFocus = this.focus) };
      this.isAwaiting = true;
      try {
        await this.client.call({ case: "updateView", value }, "done");
      } catch (cause) {
        const error = KarstError.from(cause);
        if (REFUSALS.includes(error.code) && this.view)
          this.options.onEvent({ type: "refused", error });
      }
      this.isAwaiting = false;
    }
  }

  private async connect(): Promise<void> {
    let error = new KarstError("cancelled", "the server ended the view");
    try {
      this.client = await Client.connect(this.options);
      if (!this.isClosed) await this.watch(this.client);
    } catch (cause) {
      error = KarstError.from(cause);
    }
    this.client?.close();
    this.client = undefined;
    this.view = 0n;
    if (error.code === "diverged") this.oldest = undefined;
    if (this.isClosed) return;
    // The delay is random, so that a server's clients do not all come back at once.
    const retryMs = this.retryMs * (0.5 + Math.random() / 2);
    this.retryMs = Math.min(2 * this.retryMs, LAST_RETRY_MS);
    // A first view that was asked for wrongly is tried again only with another focus.
    const isRefused = !this.oldest && !!this.sentFocus && REFUSALS.includes(error.code);
    if (!isRefused || error.code !== "unsupported")
      this.timer = setTimeout(() => {
        if (isRefused && this.focus === this.sentFocus) this.focus = undefined;
        else void this.connect();
      }, retryMs);
    this.options.onEvent(isRefused ? { type: "refused", error } : { type: "lost", error, retryMs });
  }

  private async watch(client: Client): Promise<void> {
    const { world: wanted, eventRadius, propLods, options } = this.options;
    const world = await (typeof wanted === "string"
      ? client.openWorld(wanted)
      : client.createWorld(wanted));
    this.options.onEvent({ type: "opened", world });
    const value = {
      world: world.name,
      focus: (this.sentFocus = this.focus),
      eventRadius,
      propLods,
      options,
      held: this.held(),
      ...(this.oldest?.worldId.join() === world.id.join() && this.oldest),
    };
    let staged: pb.Tile[] = [];
    const { id, ended } = client.send({ case: "openView", value }, (part) => {
      // The bytes are copied, or one tile would keep its whole message alive.
      if (part.case === "tile")
        staged.push({
          ...part.value,
          data: part.value.data.slice(),
          hash: part.value.hash.slice(),
        });
      if (part.case !== "batch") return;
      this.shown = { terrainId: world.terrainId, digest: part.value.digest };
      this.oldest = { worldId: world.id, minRevision: part.value.revision };
      this.retryMs = FIRST_RETRY_MS;
      const event = this.swapIn(staged, part.value);
      staged = [];
      const credit = { view: id, credit: part.value.bytes };
      // A loss is reported through the view itself.
      if (credit.credit)
        client.send({ case: "updateView", value: credit }).ended.catch(() => undefined);
      this.options.onEvent(event);
    });
    this.view = id;
    await ended;
  }

  private held(): Init<typeof pb.HeldTilesSchema> {
    const tiles = [...this.tiles.values()];
    return {
      ...this.shown,
      keys: tiles.flatMap((tile) => [tile.lod, tile.x, tile.y, tile.z]),
      hashes: tiles.map(({ hash }) =>
        hash.length < 8 ? 0n : new DataView(hash.buffer).getBigUint64(0, true),
      ),
      sizes: tiles.map((tile) => tile.size),
      skirts: Uint8Array.from(tiles, (tile) => tile.skirts),
    };
  }

  private swapIn(adds: pb.Tile[], batch: pb.Batch): StreamEvent {
    const drops: string[] = [];
    const reskirted: pb.Tile[] = [];
    for (let i = 0; i + 4 <= batch.drops.length; i += 4)
      drops.push(batch.drops.slice(i, i + 4).join());
    for (const name of drops) this.tiles.delete(name);
    for (const tile of adds) this.tiles.set(tileName(tile), tile);
    for (let i = 0; i + 5 <= batch.skirts.length; i += 5) {
      const tile = this.tiles.get(batch.skirts.slice(i, i + 4).join());
      if (!tile) continue;
      tile.skirts = batch.skirts[i + 4];
      reskirted.push(tile);
    }
    return { type: "batch", drops, adds, reskirted, batch };
  }
}
