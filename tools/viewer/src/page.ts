// These functions reach the page's elements. Text from the server or a link only ever goes in as
// text.

export function element<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export function make<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  text = "",
): HTMLElementTagNameMap[K] {
  return Object.assign(document.createElement(tag), { textContent: text });
}

export function button(text: string, action: () => void): HTMLButtonElement {
  return Object.assign(make("button", text), { onclick: action });
}

/** It shows one child as the chosen one. */
export function choose(parent: HTMLElement, index: number): void {
  [...parent.children].forEach((child, i) => (child.ariaPressed = String(i === index)));
}

export type State = "connecting" | "loading" | "playing" | "lost" | "refused";

const TITLES: Record<State, string> = {
  connecting: "Connecting",
  loading: "Loading the ground",
  playing: "",
  lost: "Connection lost",
  refused: "Refused",
};

export function showState(state: State, detail = ""): void {
  document.body.dataset.state = state;
  element("notice").replaceChildren(make("h2", TITLES[state]), make("p", detail));
}

let toastTimer = 0;

export function toast(text: string): void {
  element("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => (element("toast").textContent = ""), 4000);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function report(error: unknown): void {
  toast(messageOf(error));
}

export function showFigures(figures: Record<string, string>): void {
  const rows = Object.entries(figures).flatMap(([name, value]) => [
    make("dt", name),
    make("dd", value),
  ]);
  element("figures").replaceChildren(...rows);
}

/** It calls `action` for each key press, unless the user is typing. */
export function onKey(action: (code: string) => void): void {
  addEventListener("keydown", (event) => {
    if (
      event.ctrlKey ||
      event.metaKey ||
      event.altKey ||
      element("panel").contains(event.target as Node)
    )
      return;
    if (event.code === "Space" || event.code.startsWith("Arrow")) event.preventDefault();
    if (!event.repeat) action(event.code);
  });
}

export function randomName(prefix: string): string {
  return `${prefix}-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;
}
