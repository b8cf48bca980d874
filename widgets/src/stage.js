// A surface that zooms and pans.

import { html, svg } from "./dom.js";

const TALLEST = 560;
const LARGEST_FIT = 1.15;
const FAR = 0.56;

export class Stage {
  world = svg("g");
  canvas = svg(
    "svg",
    { class: "cda-canvas", role: "group", "aria-label": "Causal graph" },
    this.world,
  );
  element = html("div", { class: "cda-stage" }, this.canvas);
  #view = { x: 0, y: 0, scale: 1 };
  #content = { width: 1, height: 1 };
  #height = 0;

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

  /** The scale at which content of this size fits. @param {{width: number, height: number}} size */
  fitting({ width, height }) {
    return Math.min(this.width / width, TALLEST / height, LARGEST_FIT);
  }

  fit(content = this.#content) {
    const scale = this.fitting(content);
    this.#content = content;
    this.#height = Math.max(Math.ceil(content.height * scale), 150);
    this.canvas.style.height = `${this.#height}px`;
    this.#centre(content.width / 2, content.height / 2, scale);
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
    const { x: left, y: top, scale } = this.#view;
    const [across, down] = [left + x * scale, top + y * scale];
    const visible =
      across > 20 && across < this.width - 20 && down > 20 && down < this.#height - 20;
    if (closely && scale < 0.8) this.#centre(x, y, 1);
    else if (!visible) this.#centre(x, y, scale);
  }

  /** @param {number} x @param {number} y @param {number} scale */
  #centre(x, y, scale) {
    this.#show(this.width / 2 - x * scale, this.#height / 2 - y * scale, scale);
  }

  /** @param {number} x @param {number} y @param {number} scale */
  #show(x, y, scale) {
    this.#view = { x, y, scale };
    this.world.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    this.canvas.classList.toggle("cda-far", scale < FAR);
  }

  /** @param {PointerEvent} start */
  #drag(start) {
    if (start.button !== 0) return;
    const { x, y, scale } = this.#view;
    const dragging = new AbortController();
    const options = { signal: dragging.signal };
    /** @param {PointerEvent} event */
    const move = (event) => {
      const [dx, dy] = [event.clientX - start.clientX, event.clientY - start.clientY];
      if (Math.hypot(dx, dy) < 5 && !this.canvas.hasPointerCapture(event.pointerId)) return;
      // The capture also keeps the drag from ending as a click on a card.
      this.canvas.setPointerCapture(event.pointerId);
      this.#show(x + dx, y + dy, scale);
    };
    window.addEventListener("pointermove", move, options);
    for (const end of ["pointerup", "pointercancel"]) {
      window.addEventListener(end, () => dragging.abort(), options);
    }
  }
}
