// The nodes' cards. A card outlives edits of the graph, so it keeps the keyboard's focus.

import { drawn, patch, setText, svg } from "./dom.js";

/**
 * @typedef {{activate(node: number, shifted: boolean): void, select(node: number, asPair: boolean): void,
 *   exclude(node: number): void, goTo(node: number): void}} CardActions
 * @typedef {{element: SVGGElement, face: SVGGElement, far: SVGGElement, title: SVGTitleElement,
 *   shown: import("./link.js").Face}} Card
 */

/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LENS = "M-1.2 -5.2a4 4 0 1 0 0.01 0M1.7 1.7L5.2 5.2";
const CROSS = "M-3.2 -3.2L3.2 3.2M3.2 -3.2L-3.2 3.2";

/** The least size on the screen, and in the graph, of the text on a card that is far away. */
const FAR_TEXT = [10.5, 15];
const FAR_FONT = "system-ui, sans-serif";
const FEWEST_LETTERS = 4;

export class CardsView {
  element = svg("g");
  /** @type {Map<number, Card>} */ all = new Map();
  /** @type {Record<string, number[]>} */ corners = {};
  /** The graph's scale, or 0 if it is near enough to read. */
  #farScale = 0;
  #ruler = new OffscreenCanvas(1, 1).getContext("2d");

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
    if (!this.element.querySelector('[tabindex="0"]')) this.#offerTab([...this.all.keys()][0]);
  }

  /** @param {import("./link.js").Answer} answer */
  update(answer) {
    for (const [node, card] of this.all) {
      const { name, kind, shapes: atRest } = this.link.board.nodes[node];
      const face = answer.faces[node] ?? [atRest, "", "", 0];
      const [shapes, caption, , size] = face;
      if (shapes === card.shown[0]) continue;
      card.shown = face;
      const parts = drawn(shapes.map((one) => (typeof one === "number" ? atRest[one] : one)));
      parts[0].style.setProperty("--cda-moved", String(size));
      patch(card.face, parts);
      card.element.setAttribute("aria-label", `${name}, ${kind}${caption && ", "}${caption}`);
      setText(card.title, `${name}${caption && ": "}${caption}`);
      this.#letter(node, card);
    }
  }

  /** From far away, a card shows as much as fits at a size that can be read.
   * @param {number} farScale
   */
  letter(farScale) {
    if (farScale === this.#farScale) return;
    this.#farScale = farScale;
    for (const [node, card] of this.all) this.#letter(node, card);
  }

  mark() {
    for (const [node, { element }] of this.all) {
      element.setAttribute("aria-pressed", String(this.link.controlOf(node)?.on ?? false));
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

  /** A name may lose its end, but a figure is shown whole or not at all.
   * @param {number} node @param {Card} card
   */
  #letter(node, { far, shown: [, caption, brief] }) {
    const ruler = this.#ruler;
    if (!this.#farScale || !ruler) return far.replaceChildren();
    const { name, role } = this.link.board.nodes[node];
    const [width, height] = this.link.board.card;
    const size = Math.max(FAR_TEXT[0] / this.#farScale, FAR_TEXT[1]);
    ruler.font = `${size}px ${FAR_FONT}`;
    const fits = (/** @type {string} */ text) => ruler.measureText(text).width < width + size / 2;
    const letters = [...name.slice(0, 40)];
    const beginnings = letters.map((_, cut) => `${letters.slice(0, -1 - cut).join("")}…`);
    const label = [name, ...beginnings.filter((text) => text.length > FEWEST_LETTERS)].find(fits);
    const figure =
      2.1 * size < height ? [caption, brief, brief.match(/^[a-z]*/)?.[0] ?? ""].find(fits) : "";
    const top = role === "latent" ? height / 2 + 0.35 * size : size + 2;
    far.style.font = ruler.font;
    patch(
      far,
      drawn([
        ["strong halo", label ?? "", width / 2, top, "middle"],
        ["strong halo", figure ?? "", width / 2, height - 0.3 * size, "middle"],
      ]),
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
    const card = { element, face, far, title, shown: [[], "", "", 0] };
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
