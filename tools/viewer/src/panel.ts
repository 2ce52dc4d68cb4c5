// The panel chooses a world and the effects, and edits layouts. Only the server checks a layout.
import type { Client } from "karst-client";
import { EFFECTS, type Effect } from "./effects.js";
import { parseSeed, worldOf, type Link, type Source } from "./link.js";
import { element, make, messageOf, randomName } from "./page.js";

/** build.js fills this in. */
declare const PRESETS: Record<string, { brief: string; explained: string }>;

const CHECK_AFTER_MS = 600;

export class Panel {
  private readonly layout = element<HTMLTextAreaElement>("layout");
  private readonly preset = element<HTMLSelectElement>("preset");
  private readonly seed = element<HTMLInputElement>("seed");
  private readonly worlds = element<HTMLSelectElement>("worlds");
  private readonly explained = element<HTMLInputElement>("explained");
  private timer = 0;

  constructor(
    private readonly connect: () => Promise<Client>,
    private readonly open: (source: Source) => void,
    setEffects: (off: Effect[]) => void,
  ) {
    element("effects").onchange = () =>
      setEffects(EFFECTS.filter((name) => !element<HTMLInputElement>(name).checked));
    this.preset.append(
      ...Object.keys(PRESETS).map(
        (name) => new Option(name, name, name === "depths", name === "depths"),
      ),
    );
    this.preset.onchange = this.explained.onchange = () => this.loadPreset();
    this.worlds.onchange = () => this.worlds.value && open({ world: this.worlds.value });
    this.layout.onscroll = () => (element("lines").scrollTop = this.layout.scrollTop);
    this.layout.oninput = () => {
      this.mark("");
      clearTimeout(this.timer);
      this.timer = window.setTimeout(
        () => this.attempt((client) => this.check(client)),
        CHECK_AFTER_MS,
      );
    };
    element("preview").onclick = () =>
      this.attempt(async (client) => open(await this.check(client)));
    element("keep").onclick = () => this.attempt((client) => this.keep(client));
    element("open-panel").onclick = () => this.show();
    element("close-panel").onclick = () => (element("panel").hidden = true);
    this.loadPreset();
  }

  /** It fills the form from a link. */
  adopt({ source, off }: Link): void {
    for (const name of EFFECTS) element<HTMLInputElement>(name).checked = !off.includes(name);
    if ("world" in source) return;
    this.seed.value = String(source.seed);
    if (source.preset && Object.hasOwn(PRESETS, source.preset)) this.preset.value = source.preset;
    this.layout.value = source.layout ?? this.presetText();
    this.mark("");
  }

  private show(): void {
    element("panel").hidden = false;
    this.attempt(async (client) => {
      const kept = (await client.listWorlds()).filter((world) => !world.temporary);
      this.worlds.replaceChildren(
        new Option("Choose…", ""),
        ...kept.map(({ name }) => new Option(name)),
      );
    });
  }

  private presetText(): string {
    return PRESETS[this.preset.value][this.explained.checked ? "explained" : "brief"];
  }

  private loadPreset(): void {
    this.layout.value = this.presetText();
    this.mark("");
  }

  /** It runs the action on a connection of its own, whose temporary worlds end with it. */
  private attempt(action: (client: Client) => Promise<unknown>): void {
    clearTimeout(this.timer);
    const text = this.layout.value;
    this.connect()
      .then((client) => action(client).finally(() => client.close()))
      .then(() => "", messageOf)
      .then((fault) => text === this.layout.value && this.mark(fault), reportError);
  }

  private create(client: Client, name: string, temporary: boolean): Promise<unknown> {
    const settings = { seed: parseSeed(this.seed.value), layout: this.layout.value };
    return client.createWorld(worldOf(settings, name, temporary));
  }

  private async check(client: Client): Promise<Source> {
    const seed = parseSeed(this.seed.value);
    const layout = this.layout.value;
    const source =
      layout === this.presetText() ? { seed, preset: this.preset.value } : { seed, layout };
    await this.create(client, randomName("check"), true);
    return source;
  }

  private async keep(client: Client): Promise<void> {
    const world = element<HTMLInputElement>("name").value.trim();
    await this.create(client, world, false);
    this.open({ world });
  }

  /** It numbers the lines, and marks the one that a fault names. */
  private mark(fault: string): void {
    const faulty = Number(/^layout:(\d+):/.exec(fault)?.[1]);
    const numbers = this.layout.value.split("\n").map((_, i) => make("div", String(i + 1)));
    element("lines").replaceChildren(...numbers);
    element("lines").scrollTop = this.layout.scrollTop;
    element("fault").textContent = fault.replace(/^layout:(\d+):(\d+):/, "Line $1, column $2:");
    if (faulty <= numbers.length) numbers[faulty - 1].className = "faulty";
  }
}
