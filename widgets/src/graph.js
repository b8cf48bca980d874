// The cards and the edges.

import { classes, drawn, svg } from "./dom.js";
import { Stage } from "./stage.js";

/**
 * @typedef {{toggle(node: number): void, select(node: number, asPair: boolean): void,
 *   cut(parent: number, child: number): void}} GraphActions
 */

/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LENS = "M-1.2 -5.2a4 4 0 1 0 0.01 0M1.7 1.7L5.2 5.2";

export class GraphView {
  stage = new Stage();
  /** @type {import("./link.js").Layout[]} */ #layouts = [];
  /** @type {import("./link.js").Layout | undefined} */ #layout;
  /** @type {Map<string, SVGGElement>} */ #edges = new Map();
  /** @type {Record<string, string>} */ #edgeStates = {};
  #edgeLayer = svg("g");
  #fittedWidth = 0;

  /** @param {import("./link.js").Board} board @param {GraphActions} actions */
  constructor(board, actions) {
    this.board = board;
    this.actions = actions;
    this.cards = board.nodes.map((_, node) => this.#card(node));
    this.cards[0].element.tabIndex = 0;
    this.stage.world.append(this.#edgeLayer, ...this.cards.map((card) => card.element));
  }

  /** Use whichever layout can be drawn larger, and fit it. */
  arrange(layouts = this.#layouts) {
    if (layouts === this.#layouts && this.stage.width === this.#fittedWidth) return;
    const [across, down] = (this.#layouts = layouts);
    const layout = this.stage.fitting(down) > 1.15 * this.stage.fitting(across) ? down : across;
    this.#fittedWidth = this.stage.width;
    if (layout !== this.#layout) {
      this.#layout = layout;
      this.cards.forEach(({ element }, node) => {
        element.setAttribute("transform", `translate(${layout.corners[node].join(" ")})`);
      });
      this.#edges = new Map(
        Object.keys(layout.routes).map((key) => [key, this.#edge(key, layout)]),
      );
      this.#edgeLayer.replaceChildren(...this.#edges.values());
      this.#showEdges();
    }
    if (this.stage.width) this.stage.fit(layout);
  }

  /** @param {import("./link.js").Answer} answer */
  update(answer) {
    this.cards.forEach((card, node) => {
      const [shapes, caption] = answer.faces[node] ?? [this.board.nodes[node].shapes, ""];
      if (shapes === card.shapes) return;
      const { name, kind } = this.board.nodes[node];
      card.shapes = shapes;
      card.face.replaceChildren(...drawn(shapes));
      card.element.setAttribute("aria-label", `${name}, ${kind}${caption && ", "}${caption}`);
    });
    this.#edgeStates = answer.edges;
    this.#showEdges();
  }

  /** @param {import("./link.js").Link} link */
  mark(link) {
    this.cards.forEach(({ element }, node) => {
      element.setAttribute("aria-pressed", String(link.controlOf(node)?.on ?? false));
      element.classList.toggle("cda-selected", link.focus.includes(node));
    });
  }

  /** @param {number} node */
  goTo(node, closely = false) {
    const [x, y] = this.#layout?.corners[node] ?? [0, 0];
    this.stage.reveal(x + this.board.card[0] / 2, y + this.board.card[1] / 2, closely);
    this.cards[node].element.focus({ preventScroll: true });
  }

  /** Dim the cards whose names do not hold the text. @param {string} text */
  search(text) {
    const wanted = text.trim().toLowerCase();
    const names = this.board.nodes.map(({ name }) => name.toLowerCase());
    this.cards.forEach(({ element }, node) => {
      element.classList.toggle("cda-dimmed", !names[node].includes(wanted));
    });
    const exact = names.indexOf(wanted);
    return exact >= 0 ? exact : names.findIndex((name) => name.includes(wanted));
  }

  /** @param {number} node */
  #card(node) {
    const [width, height] = this.board.card;
    const { name } = this.board.nodes[node];
    const face = svg("g", { "aria-hidden": "true" });
    const lens = svg(
      "g",
      { class: "cda-lens", transform: `translate(${width - 15} 19)` },
      svg("title", {}, `Look at ${name} without intervening`),
      svg("circle", { r: 11 }),
      svg("path", { d: LENS }),
    );
    const element = svg(
      "g",
      {
        class: "cda-node",
        role: "button",
        tabindex: -1,
        "data-node": name,
        "aria-keyshortcuts": "Enter D P",
        click: (event) => {
          if (event.shiftKey || lens.contains(event.target))
            this.actions.select(node, event.shiftKey);
          else this.actions.toggle(node);
        },
        keydown: (event) => this.#onKey(event, node),
        focus: () =>
          this.cards.forEach((card, other) => (card.element.tabIndex = other === node ? 0 : -1)),
      },
      svg("title", {}, name),
      svg("rect", {
        class: "cda-ring",
        x: -4,
        y: -4,
        width: width + 8,
        height: height + 8,
        rx: 12,
      }),
      face,
      lens,
    );
    return { element, face, shapes: /** @type {import("./dom.js").Shape[]} */ ([]) };
  }

  /** @param {KeyboardEvent} event @param {number} node */
  #onKey(event, node) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter" || event.key === " ") this.actions.toggle(node);
    else if (event.key === "d" || event.key === "p") this.actions.select(node, event.key === "p");
    else if (event.key in ARROWS) this.goTo(this.#neighbour(node, ARROWS[event.key]));
    else return;
    event.preventDefault();
  }

  /** The nearest card in a direction. @param {number} node @param {number[]} direction */
  #neighbour(node, [dx, dy]) {
    const corners = this.#layout?.corners ?? [];
    const costs = corners.map(([x, y]) => {
      const [across, down] = [x - corners[node][0], y - corners[node][1]];
      const ahead = across * dx + down * dy;
      return ahead > 1 ? ahead + 4 * Math.abs(across * dy + down * dx) : Infinity;
    });
    const least = Math.min(...costs);
    return least < Infinity ? costs.indexOf(least) : node;
  }

  /** @param {string} key @param {import("./link.js").Layout} layout */
  #edge(key, layout) {
    const [parent, child] = key.split("-").map(Number);
    const [line, head, middle] = layout.routes[key];
    const label = `${this.board.nodes[parent].name} → ${this.board.nodes[child].name}`;
    return svg(
      "g",
      {
        role: "button",
        "aria-label": `Cut ${label}`,
        "data-edge": label,
        click: () => this.actions.cut(parent, child),
      },
      svg("title", {}, `${label}: click to cut or restore`),
      svg("path", { class: "cda-reach", d: line }),
      svg("path", { class: "cda-line", d: line }),
      svg("path", { class: "cda-head", d: head }),
      svg("path", { class: "cda-cross", d: `M${middle.join(" ")}m-4 -4l8 8m0 -8l-8 8` }),
    );
  }

  #showEdges() {
    for (const [key, element] of this.#edges) {
      const state = this.#edgeStates[key] ?? "";
      if (element.getAttribute("class") === classes(`edge ${state}`)) continue;
      element.setAttribute("class", classes(`edge ${state}`));
      element.setAttribute("aria-pressed", String(state === "removed"));
    }
  }
}
