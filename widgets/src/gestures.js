// Drawing an edge: by a drag from card to card, by two clicks, or by two presses of Enter.

import { svg } from "./dom.js";
import { followDrag } from "./drag.js";
import { endsOf } from "./edges.js";

export class Pen {
  /** The card that the new edge starts from. @type {number | undefined} */ source;
  /** Whether it draws hidden causes instead of causes. */ hidden = false;
  /** Above 0, it draws lagged edges. These may close loops. */ lag = 0;
  #line = svg("path", { class: "cda-line" });
  #heads = svg("path", { class: "cda-head" });
  #band = svg("g", { class: "cda-band-edge" }, this.#line, this.#heads);
  /** @type {Set<number>} */ #ancestors = new Set();

  /**
   * @param {import("./graph.js").GraphView} graph
   * @param {(edit: import("./link.js").Edit) => void} finish
   * @param {() => void} changed
   */
  constructor(graph, finish, changed) {
    this.graph = graph;
    this.finish = finish;
    this.changed = changed;
    const { stage, cards } = graph;
    stage.world.append(this.#band);
    cards.element.addEventListener("pointerdown", (event) => this.#drag(event));
    stage.canvas.addEventListener("pointermove", (event) => {
      if (this.source !== undefined) this.#aim(stage.pointOf(event), event.shiftKey);
    });
  }

  /** Start an edge at this card, or end it there. @param {number} node @param {boolean} shifted */
  touch(node, shifted) {
    const { source } = this;
    this.start(source === undefined ? node : undefined);
    if (source === undefined || (source === node && !this.lag)) return;
    if (this.lag) this.finish(["add", source, node, this.lag]);
    else this.finish([this.hidden || shifted ? "confound" : "add", source, node]);
  }

  /** @param {number | undefined} source With none, the pen is put down. */
  start(source) {
    this.source = source;
    const { board } = this.graph.link;
    this.#ancestors = source === undefined || this.lag ? new Set() : ancestors(board, source);
    this.graph.cards.classify("cda-source", (node) => node === source);
    this.#aim(undefined, false);
    this.changed();
  }

  /** Follow the keyboard's focus. @param {number} node */
  aimAt(node) {
    if (this.source !== undefined) this.#aim(this.graph.cards.centre(node), false);
  }

  /** @param {number[] | undefined} point @param {boolean} shifted */
  #aim(point, shifted) {
    const { cards } = this.graph;
    const hidden = this.hidden || (shifted && !this.lag);
    cards.classify("cda-barred", (node) => !hidden && this.#ancestors.has(node));
    const target = point && cards.at(point);
    if (!point || this.source === undefined || target === this.source) {
      this.#band.setAttribute("display", "none");
      return;
    }
    const [a, b] = [cards.centre(this.source), target === undefined ? point : cards.centre(target)];
    const [from, to] = [this.#border(a, b), target === undefined ? b : this.#border(b, a)];
    this.#line.setAttribute("d", `M${from.join(" ")}L${to.join(" ")}`);
    this.#heads.setAttribute("d", arrowhead(a, to) + (hidden ? arrowhead(b, from) : ""));
    this.#band.toggleAttribute("data-hidden", hidden);
    this.#band.toggleAttribute("data-barred", !hidden && this.#ancestors.has(target ?? -1));
    this.#band.removeAttribute("display");
  }

  /** Where the line from a card's centre leaves the card. @param {number[]} centre @param {number[]} towards */
  #border(centre, towards) {
    const step = towards.map((at, axis) => at - centre[axis]);
    const shares = this.graph.link.board.card.map((size, axis) => size / 2 / Math.abs(step[axis]));
    return centre.map((at, axis) => at + step[axis] * Math.min(1, ...shares));
  }

  /** @param {PointerEvent} start */
  #drag(start) {
    const { stage, cards, link } = this.graph;
    const source = cards.at(stage.pointOf(start));
    if (!link.editing || start.button !== 0 || source === undefined) return;
    start.stopPropagation(); // or the stage would pan
    followDrag(start, stage.canvas, {
      // A slip within the card is still a click on it.
      begins: (event) => cards.at(stage.pointOf(event)) !== source,
      begin: () => this.start(source),
      end: (event) => {
        const target = event.type === "pointerup" ? cards.at(stage.pointOf(event)) : undefined;
        if (this.source !== source) return;
        if (target === undefined) this.start(undefined);
        else this.touch(target, event.shiftKey);
      },
    });
  }
}

/** An edge to any of these would close a cycle. @param {import("./link.js").Board} board @param {number} node */
function ancestors(board, node) {
  const edges = board.edges.filter((key) => key.includes("-")).map(endsOf);
  const found = new Set([node]);
  for (const child of found) for (const [from, to] of edges) if (to === child) found.add(from);
  found.delete(node);
  return found;
}

/** @param {number[]} from @param {number[]} tip */
function arrowhead([x0, y0], [x, y]) {
  const angle = Math.atan2(y0 - y, x0 - x);
  const barbs = [angle - 0.42, angle + 0.42].map(
    (to) => `${x + 12 * Math.cos(to)} ${y + 12 * Math.sin(to)}`,
  );
  return `M${x} ${y}L${barbs.join("L")}Z`;
}
