// A surface that zooms and pans.

import { html, svg } from "./dom.js";
import { followDrag } from "./drag.js";

const LOWEST = 280;
const TALLEST = 560;
/** The notebook's own bars, the toolbar, and a row or two of controls. */
const AROUND = 325;
const LARGEST_FIT = 1.15;
/** Below this scale, a card's text of 12 px would be drawn at less than 10. */
const FAR = 10 / 12;
/** Below this one, that text would cover a card's chart, so colour takes its place. */
export const REMOTE = 0.45;
const ROOM_TO_EDIT = 380;
const GLIDE_MS = 400;

export class Stage {
  world = svg("g", { class: "cda-world" });
  canvas = svg(
    "svg",
    { class: "cda-canvas", role: "group", "aria-label": "Causal graph", tabindex: -1 },
    this.world,
  );
  element = html("div", { class: "cda-stage" }, this.canvas);
  #view = { x: 0, y: 0, scale: 1 };
  #content = { width: 1, height: 1 };
  #height = 0;
  #gliding = 0;
  /** Whether the last press of the pointer moved the view. */
  panned = false;
  /** @type {(() => void)[]} */ onMove = [];

  constructor() {
    this.canvas.addEventListener("pointerdown", (event) => this.#drag(event));
    this.canvas.addEventListener(
      "wheel",
      (event) => {
        if (!event.ctrlKey && !event.metaKey) return; // the plain wheel scrolls the notebook
        event.preventDefault();
        this.zoom(
          Math.exp(-Math.max(-60, Math.min(60, event.deltaY)) / 200),
          event.offsetX,
          event.offsetY,
        );
      },
      { passive: false },
    );
  }

  get width() {
    return this.element.clientWidth;
  }

  get scale() {
    return this.#view.scale;
  }

  get isFar() {
    return this.scale < FAR;
  }

  /** The scale at which content of this size fits. @param {{width: number, height: number}} size */
  fitting({ width, height }) {
    return Math.min(this.width / width, this.#tallest() / height, LARGEST_FIT);
  }

  get zoomed() {
    return this.#height > 0 && this.#view.scale > 1.05 * this.fitting(this.#content);
  }

  /** With ``steady``, the stage does not shrink, so that what lies below stays under the pointer. */
  fit(content = this.#content, steady = false) {
    const scale = this.fitting(content);
    const least = steady ? Math.min(Math.max(this.#height, ROOM_TO_EDIT), this.#tallest()) : 150;
    this.#content = content;
    this.#height = Math.max(Math.ceil(content.height * scale), least);
    this.canvas.style.height = `${this.#height}px`;
    this.#centre(content.width / 2, content.height / 2, scale);
  }

  /** Take new content, and keep a point that moves in it where it is on the screen.
   * @param {{width: number, height: number}} content @param {number[]} from @param {number[]} to
   */
  follow(content, from, to) {
    const { x, y, scale } = this.#view;
    this.#content = content;
    this.#show(x + (from[0] - to[0]) * scale, y + (from[1] - to[1]) * scale, scale);
  }

  /** Let the next moves take a moment, so that the eye can follow them. */
  glide() {
    this.canvas.classList.add("cda-gliding");
    window.clearTimeout(this.#gliding);
    this.#gliding = window.setTimeout(() => this.canvas.classList.remove("cda-gliding"), GLIDE_MS);
  }

  /** The point of the content under the pointer. @param {MouseEvent} event */
  pointOf({ clientX, clientY }) {
    const [{ left, top }, { x, y, scale }] = [this.canvas.getBoundingClientRect(), this.#view];
    return [(clientX - left - x) / scale, (clientY - top - y) / scale];
  }

  /** @param {number[]} point */
  onScreen([across, down]) {
    const { x, y, scale } = this.#view;
    return [x + across * scale, y + down * scale];
  }

  /** @param {number} factor */
  zoom(factor, x = this.width / 2, y = this.#height / 2) {
    const view = this.#view;
    const scale = Math.max(this.fitting(this.#content) / 2, Math.min(3, view.scale * factor));
    const change = scale / view.scale;
    this.#show(x - (x - view.x) * change, y - (y - view.y) * change, scale);
  }

  /** Bring a point into view, and if asked, near enough to read.
   * @param {number} x @param {number} y @param {boolean} closely
   */
  reveal(x, y, closely) {
    const { scale } = this.#view;
    const [across, down] = this.onScreen([x, y]);
    const visible =
      across > 20 && across < this.width - 20 && down > 20 && down < this.#height - 20;
    if (closely && this.isFar) this.#centre(x, y, 1);
    else if (!visible) this.#centre(x, y, scale);
  }

  /** The greatest height that leaves room for the rest. A frame grows with what it holds. */
  #tallest() {
    const screenHeight = window.top === window ? window.innerHeight : screen.availHeight - 100;
    const series = Number(getComputedStyle(this.element).getPropertyValue("--cda-series-below"));
    return Math.max(LOWEST - series / 2, Math.min(TALLEST, screenHeight - AROUND - series));
  }

  /** @param {number} x @param {number} y @param {number} scale */
  #centre(x, y, scale) {
    this.#show(this.width / 2 - x * scale, this.#height / 2 - y * scale, scale);
  }

  /** @param {number} x @param {number} y @param {number} scale */
  #show(x, y, scale) {
    this.#view = { x, y, scale };
    this.world.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
    this.canvas.classList.toggle("cda-far", this.isFar);
    this.canvas.classList.toggle("cda-remote", scale < REMOTE);
    this.canvas.style.setProperty("--cda-scale", String(scale));
    for (const listener of this.onMove) listener();
  }

  /** @param {PointerEvent} start */
  #drag(start) {
    const { x, y, scale } = this.#view;
    this.panned = false;
    followDrag(start, this.canvas, {
      begin: () => (this.panned = true),
      move: ({ clientX, clientY }) =>
        this.#show(x + clientX - start.clientX, y + clientY - start.clientY, scale),
    });
  }
}
