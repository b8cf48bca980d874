// The nodes' cards. A card outlives edits of the graph, so it keeps the keyboard's focus.

import { setAttributes, setText, svg } from "./dom.js";
import { FarText } from "./far.js";
import { draw } from "./shapes.js";

/**
 * @typedef {{activate(node: number, shifted: boolean): void, select(node: number, asPair: boolean): void,
 *   exclude(node: number): void, goTo(node: number): void}} CardActions
 * @typedef {{element: SVGGElement, face: SVGGElement, far: SVGGElement, title: SVGTitleElement,
 *   shapes: import("./shapes.js").Shape[], caption: string, briefs: string[]}} Card
 */

/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LENS = "M-1.2 -5.2a4 4 0 1 0 0.01 0M1.7 1.7L5.2 5.2";
const CROSS = "M-3.2 -3.2L3.2 3.2M3.2 -3.2L-3.2 3.2";

export class CardsView {
  element = svg("g");
  /** @type {Map<number, Card>} */ all = new Map();
  /** @type {Record<string, number[]>} */ corners = {};
  /** Unless the cards are near enough to read. @type {FarText | undefined} */ #farText;

  /** @param {import("./link.js").Link} link @param {CardActions} actions */
  constructor(link, actions) {
    this.link = link;
    this.actions = actions;
  }

  /** Add and remove cards to match the board, and move them to their corners.
   * @param {import("./link.js").Layout} layout
   */
  place({ corners }) {
    const { nodes } = this.link.board;
    this.corners = corners;
    for (const [node, { element }] of this.all) {
      if (element.dataset.role === nodes[node].role) continue;
      element.remove();
      this.all.delete(node);
    }
    for (const [key, [x, y]] of Object.entries(corners)) {
      const card = this.all.get(Number(key)) ?? this.#add(Number(key));
      card.element.style.transform = `translate(${x}px, ${y}px)`;
    }
    this.letter(this.#farText?.scale ?? 0);
    if (!this.element.querySelector('[tabindex="0"]')) this.#offerTab([...this.all.keys()][0]);
  }

  /** @param {import("./link.js").Answer} answer */
  update(answer) {
    for (const [node, card] of this.all) {
      const { name, kind, shapes: atRest } = this.link.board.nodes[node];
      const [parts, caption, briefs, size] = answer.faces[node] ?? [atRest, "", [], 0];
      if (parts === card.shapes) continue;
      const shapes =
        parts === atRest
          ? atRest
          : parts.map((one) => (typeof one === "number" ? atRest[one] : one));
      Object.assign(card, { shapes, caption, briefs });
      const outline = /** @type {SVGPathElement} */ (draw(card.face, shapes).firstChild);
      outline.style.setProperty("--cda-moved", String(size));
      setAttributes(card.element, { "aria-label": `${name}, ${kind}${caption && ", "}${caption}` });
      setText(card.title, `${name}${caption && ": "}${caption}`);
      this.#farText?.letter(card, node);
    }
  }

  /** @param {number} farScale The graph's scale, or 0 if the cards are near enough to read. */
  letter(farScale) {
    const { board } = this.link;
    if (this.#farText?.scale === farScale && this.#farText.board === board) return;
    this.#farText = farScale ? new FarText(board, farScale) : undefined;
    for (const [node, card] of this.all)
      if (this.#farText && card.shapes.length) this.#farText.letter(card, node);
      else draw(card.far, []);
  }

  mark() {
    for (const [node, { element }] of this.all) {
      setAttributes(element, { "aria-pressed": String(this.link.controlOf(node)?.on ?? false) });
      element.classList.toggle("cda-selected", this.link.focus.includes(node));
    }
  }

  /** Give these cards a class, and no others. @param {string} name @param {(node: number) => boolean} has */
  classify(name, has) {
    for (const [node, { element }] of this.all) element.classList.toggle(name, has(node));
  }

  /** Dim the cards whose names do not hold the text, and give the best match. @param {string} text */
  search(text) {
    const wanted = text.trim().toLowerCase();
    const nameOf = (/** @type {number} */ node) => this.link.board.nodes[node].name.toLowerCase();
    const found = [...this.all.keys()].filter((node) => nameOf(node).includes(wanted));
    this.classify("cda-dimmed", (node) => !found.includes(node));
    return found.find((node) => nameOf(node) === wanted) ?? found.at(0);
  }

  /** @param {number} node */
  centre(node) {
    return this.corners[node].map((start, axis) => start + this.link.board.card[axis] / 2);
  }

  /** The card at a point of the graph. @param {number[]} point */
  at(point) {
    const half = this.link.board.card.map((size) => size / 2 + 4);
    return [...this.all.keys()].find((node) =>
      this.centre(node).every((middle, axis) => Math.abs(point[axis] - middle) < half[axis]),
    );
  }

  /** @param {number} node */
  #add(node) {
    const { name, role } = this.link.board.nodes[node];
    const [width, full] = this.link.board.card;
    const latent = role === "latent";
    const height = latent ? this.link.board.oval : full;
    const top = (full - height) / 2;
    const face = svg("g", { class: "cda-face", "aria-hidden": "true" });
    const far = svg("g", { class: "cda-far-text", "aria-hidden": "true" });
    const title = svg("title", {}, name);
    /** @param {string} style @param {string} title @param {string} d @param {number[]} at */
    const icon = (style, title, d, at) =>
      svg(
        "g",
        { class: style, transform: `translate(${at.join(" ")})` },
        svg("title", {}, title),
        svg("circle", { r: 10 }),
        svg("path", { d }),
      );
    const lens = icon("cda-lens", `Look at ${name} without intervening`, LENS, [width - 15, 19]);
    const corner = latent ? [width - 20, top + 8] : [width, 0];
    const exit = icon("cda-exit", `Take ${name} out of the graph`, CROSS, corner);
    const ring = { x: -4, y: top - 4, width: width + 8, height: height + 8 };
    const element = svg(
      "g",
      {
        class: "cda-node",
        role: "button",
        tabindex: -1,
        "data-node": name,
        "data-number": node,
        "data-role": role,
        "aria-keyshortcuts": "Enter D P",
        click: (event) => {
          if (lens.contains(event.target)) this.actions.select(node, event.shiftKey);
          else if (exit.contains(event.target)) this.actions.exclude(node);
          else this.actions.activate(node, event.shiftKey);
        },
        keydown: (event) => this.#onKey(event, node),
        focus: () => this.#offerTab(node),
      },
      title,
      svg("rect", { class: "cda-ring", ...ring, rx: latent ? width : 12, ry: latent ? full : 12 }),
      face,
      far,
      ...(latent ? [exit] : [lens, exit]),
    );
    /** @type {Card} */
    const card = { element, face, far, title, shapes: [], caption: "", briefs: [] };
    this.all.set(node, card);
    this.element.append(element);
    return card;
  }

  /** Tab stops at one card only. @param {number} node */
  #offerTab(node) {
    for (const [other, { element }] of this.all) element.tabIndex = other === node ? 0 : -1;
  }

  /** @param {KeyboardEvent} event @param {number} node */
  #onKey(event, node) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    // Shift+Enter runs the cell, unless it ends an edge.
    if (event.key === "Enter" && event.shiftKey && !this.element.querySelector(".cda-source"))
      return;
    if (event.key === "Enter" || event.key === " ") this.actions.activate(node, event.shiftKey);
    else if (event.key === "d" || event.key === "p") this.actions.select(node, event.key === "p");
    else if (event.key in ARROWS) this.actions.goTo(this.#neighbour(node, ARROWS[event.key]));
    else return;
    event.preventDefault();
  }

  /** The nearest card in a direction. @param {number} node @param {number[]} direction */
  #neighbour(node, [dx, dy]) {
    const others = [...this.all.keys()];
    const costs = others.map((other) => {
      const [across, down] = this.corners[other].map((at, axis) => at - this.corners[node][axis]);
      const ahead = across * dx + down * dy;
      return ahead > 1 ? ahead + 4 * Math.abs(across * dy + down * dx) : Infinity;
    });
    const least = Math.min(...costs);
    return least < Infinity ? others[costs.indexOf(least)] : node;
  }
}
