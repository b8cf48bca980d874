// The text of a card that is far away: as much as fits, at a size that can be read.

import { setAttributes } from "./dom.js";
import { draw } from "./shapes.js";
import { REMOTE } from "./stage.js";

/** @typedef {import("./shapes.js").Shape} Shape */

/** The least size of the text on the screen, and in the graph. */
const FAR_TEXT = [10.5, 15];
const FEWEST_LETTERS = 2;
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
    const name = this.#name(node);
    const levels = !name || this.scale < REMOTE ? [] : this.#levels(shapes);
    // A figure is shown whole and under a name, or not at all.
    const figure = name && [caption, ...briefs].find((text) => this.#fits(text));
    element.classList.toggle("cda-labelled", levels.length > 0);
    setAttributes(far, { style: `font: ${this.#ruler.font}` });
    draw(far, [
      ["strong halo", name, width / 2, top, "middle"],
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

  /** The first form that fits and could stand for no other name, or else a numbered beginning.
   * @param {number} node
   */
  #shortened(node) {
    const { name } = this.board.nodes[node];
    // A whole name may touch the card's sides.
    if (this.#width(name) < this.board.card[0] + this.size / 2) return name;
    const others = this.board.nodes.filter((one) => one.role !== "outside" && one.name !== name);
    for (const parts of this.#abridgements([...name])) {
      const [head, tail, middle] = [parts[0], parts[parts.length - 1], parts.slice(1, -1).join("")];
      const suits = (/** @type {string} */ other) =>
        other.startsWith(head) && other.endsWith(tail) && other.includes(middle);
      if (parts.join("").length >= FEWEST_LETTERS && !others.some((one) => suits(one.name)))
        return parts.join("…");
    }
    const numbered = [...name].map((_, last, all) => `${all.slice(0, last + 1).join("")}…#${node}`);
    return numbered.reverse().find((text) => this.#fits(text)) ?? "";
  }

  /** The parts around the ellipses: a name's beginning, its end, some of both, or its middle.
   * @param {string[]} letters @returns {Generator<string[]>}
   */
  *#abridgements(letters) {
    const cut = (/** @type {number} */ from, to = letters.length) =>
      letters.slice(from, to).join("");
    /** @param {(count: number) => string[]} form */
    const longest = (form) => {
      let count = 0;
      while (count < letters.length && this.#fits(form(count + 1).join("…"))) count++;
      return form(count);
    };
    const ending = (/** @type {number} */ kept) =>
      longest((count) => [cut(0, kept), cut(letters.length - count)]);
    const beginning = longest((count) => [cut(0, count), ""]);
    yield beginning;
    yield ending(0);
    for (let kept = [...beginning[0]].length - 1; kept > 0; kept--) yield ending(kept);
    for (let from = 1; from < letters.length - 1; from++)
      yield longest((count) => ["", cut(from, from + count), ""]);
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
