// The text of a card that is far away: as much as fits, at a size that can be read.

import { setAttributes } from "./dom.js";
import { draw } from "./shapes.js";
import { REMOTE } from "./stage.js";

/** @typedef {import("./shapes.js").Shape} Shape */

/** The least size of the text on the screen, and in the graph. */
const FAR_TEXT = [10.5, 15];
const FEWEST_LETTERS = 4;
const MOST_LETTERS = 40;
/** Bars move into the room of their percentages, to let their labels grow. See graph.css. */
const BARS_SHIFT = 30;

export class FarText {
  #ruler = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(1, 1).getContext("2d")
  );
  /** @type {Map<number, string>} */ #names = new Map();

  /** @param {import("./link.js").Board} board @param {number} scale The graph's. */
  constructor(board, scale) {
    this.board = board;
    this.scale = scale;
    this.size = Math.max(FAR_TEXT[0] / scale, FAR_TEXT[1]);
    this.#ruler.font = `${this.size}px system-ui, sans-serif`;
  }

  /** @param {import("./cards.js").Card} card @param {number} node */
  letter({ element, far, shapes, caption, briefs }, node) {
    const [width, height] = this.board.card;
    const { size } = this;
    const top = this.board.nodes[node].role === "latent" ? height / 2 + 0.35 * size : size + 2;
    const levels = this.scale < REMOTE ? [] : this.#levels(shapes);
    // A figure is shown whole or not at all.
    const figure = [caption, ...briefs].find((text) => this.#fits(text));
    element.classList.toggle("cda-labelled", levels.length > 0);
    setAttributes(far, { style: `font: ${this.#ruler.font}` });
    draw(far, [
      ["strong halo", this.#name(node), width / 2, top, "middle"],
      ...levels,
      ...(figure ? this.#figure(figure, shapes[0][0]) : []),
    ]);
  }

  /** Below the chart, or in its place where there is none.
   * @param {string} text @param {string} style The card's. @returns {Shape[]}
   */
  #figure(text, style) {
    const [width, height] = this.board.card;
    const { size } = this;
    if (this.scale < REMOTE)
      return 2.1 * size < height
        ? [["strong", text, width / 2, height - 0.3 * size, "middle"]]
        : [];
    const state = style.replace("card ", "").replace("moved", "change");
    const [length, radius] = [this.#width(text) - 0.4 * size, 0.6 * size];
    const bend = `a${radius} ${radius} 0 0 1 0 `;
    const start = `M${(width - length) / 2} ${height - 0.3 * size}`;
    return [
      [`pill ${state}`, `${start}h${length}${bend}${2 * radius}h${-length}${bend}${-2 * radius}`],
      [`on-${state}`, text, width / 2, height + 0.65 * size, "middle"],
    ];
  }

  /** The labels of all the bars, or of none. @param {Shape[]} shapes @returns {Shape[]} */
  #levels(shapes) {
    const labels = shapes.flatMap((one) =>
      one.length === 5 && / level/.test(one[0]) ? [one] : [],
    );
    const crowded = labels.length > 1 && labels[1][3] - labels[0][3] < 0.85 * this.size;
    if (crowded || labels.some(([, text, x]) => this.#width(text) > x + BARS_SHIFT - 2)) return [];
    return labels.map(([style, text, x, y]) => [
      style.replace("small ", ""),
      text,
      x + BARS_SHIFT,
      y + 0.3 * (this.size - 12),
      "end",
    ]);
  }

  /** @param {number} node */
  #name(node) {
    if (!this.#names.has(node)) this.#names.set(node, this.#shortened(node));
    return this.#names.get(node) ?? "";
  }

  /** A name loses its end, or its beginning if only the end tells it from another.
   * @param {number} node
   */
  #shortened(node) {
    const { name } = this.board.nodes[node];
    // A whole name may touch the card's sides.
    if (this.#width(name) < this.board.card[0] + this.size / 2) return name;
    const letters = [...name];
    const counts = Array.from(
      { length: MOST_LETTERS - FEWEST_LETTERS + 1 },
      (_, cut) => MOST_LETTERS - cut,
    );
    const fits = (/** @type {string} */ part) => this.#fits(`${part}…`);
    const head = counts.map((count) => letters.slice(0, count).join("")).find(fits);
    const tail = counts.map((count) => letters.slice(-count).join("")).find(fits);
    const others = this.board.nodes.filter((one) => one.role !== "outside" && one.name !== name);
    const shared = !head || others.some((one) => one.name.startsWith(head));
    if (shared && tail && !others.some((one) => one.name.endsWith(tail))) return `…${tail}`;
    return head ? `${head}…` : "";
  }

  /** @param {string} text */
  #fits(text) {
    return this.#width(text) < this.board.card[0];
  }

  /** @param {string} text */
  #width(text) {
    return this.#ruler.measureText(text).width;
  }
}
