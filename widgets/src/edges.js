// The edges, with the signs of the findings on them. "3-1" is an edge, "1~3" a hidden cause, and
// "3>1@1,4" the edges with the lags 1 and 4.

import { setAttributes, svg } from "./dom.js";
import { classes, draw } from "./shapes.js";

/** @type {Record<string, string>} */
const SIGNS = {
  add: "M-4 0H4M0 -4V4",
  confound: "M-4 0H4M0 -4V4",
  remove: "M-4 0H4",
  unconfound: "M-4 0H4",
  reverse: "M-4.5 -2H4.5L2 -4.5M4.5 2H-4.5L-2 4.5",
};

/** Hidden causes take these colours in turn, so that each can be followed. */
const HUES = 5;

/** @param {string} key */
export function endsOf(key) {
  return key.split(/[-~>@]/, 2).map(Number);
}

/** @param {string} key */
export function lagsOf(key) {
  return key.split("@")[1]?.split(",").map(Number) ?? [];
}

/** @param {import("./link.js").Board} board @param {string} key */
export function edgeLabel(board, key) {
  const names = endsOf(key).map((node) => board.nodes[node].name);
  if (lagsOf(key).length) names[0] += `[t−${lagsOf(key).join(", t−")}]`;
  return names.join(key.includes("~") ? " ↔ " : " → ");
}

export class EdgesView {
  element = svg("g", { class: "cda-edges" });
  /** Labels and signs, which go on top so that nothing covers one or takes its clicks. */
  marks = svg("g");
  /** @type {Map<string, SVGGElement>} */ all = new Map();
  /** @type {Record<string, string>} */ #states = {};

  /**
   * @param {import("./link.js").Link} link
   * @param {(key: string) => void} cut
   * @param {(ends: number[]) => void} point Shows which cards the edge under the pointer joins.
   */
  constructor(link, cut, point) {
    this.link = link;
    this.cut = cut;
    this.point = point;
  }

  /** @param {import("./link.js").Layout} layout */
  draw({ routes, labels }) {
    const real = new Set(this.link.board.edges);
    this.all = new Map(
      Object.entries(routes).map(([key, route]) => [key, this.#edge(key, route, real.has(key))]),
    );
    const arcs = [...this.all].filter(([key]) => key.includes("~"));
    if (arcs.length > 1) arcs.forEach(([, arc], at) => (arc.dataset.hue = String(at % HUES)));
    const pills = Object.entries(labels).map(([key, [[x, y], shapes]]) => {
      const click = () => this.#onClick(key);
      const pill = draw(svg("g", { class: "cda-edge-label", "data-key": key, click }), shapes);
      return svg("g", { transform: `translate(${x} ${y})` }, pill);
    });
    const signs = Object.entries(routes).flatMap(([key, route]) => this.#sign(key, route));
    this.element.replaceChildren(...this.all.values());
    this.marks.replaceChildren(...pills, ...signs);
    this.point([]);
    this.update();
  }

  /** Edit mode shows the graph itself, not what the scenario does to it. */
  update(states = this.#states) {
    this.#states = states;
    for (const [key, element] of this.all) {
      const state = (!this.link.editing && states[key]) || "";
      const pressed = String(state === "removed");
      setAttributes(element, { class: classes(`edge ${state}`), "aria-pressed": pressed });
    }
  }

  /** @param {string} key @param {import("./link.js").Route} route @param {boolean} real */
  #edge(key, [line, head, middle], real) {
    const { board, editing } = this.link;
    const label = edgeLabel(board, key);
    const [finding] = this.link.findingsOn(key);
    const hidden = key.includes("~");
    const lagged = lagsOf(key).length > 0;
    const fixed = this.#isFixed(key);
    const use = fixed ? "a hidden cause, which cannot be cut alone" : "click to cut or restore";
    return svg(
      "g",
      {
        role: "button",
        tabindex: editing && -1,
        "aria-label": editing || fixed ? `${real ? "" : "Proposed: "}${label}` : `Cut ${label}`,
        "data-edge": label,
        "data-key": key,
        "data-hidden": hidden,
        "data-lagged": lagged,
        "data-fixed": fixed && !editing,
        "data-proposed": editing && !real,
        "data-finding": finding?.edit[0] ?? null,
        click: () => this.#onClick(key),
        pointerenter: () => this.point(endsOf(key)),
        pointerleave: () => this.point([]),
      },
      svg("title", {}, editing ? label : `${label}: ${use}`),
      svg("path", { class: "cda-reach", d: line }),
      svg("path", { class: "cda-line", d: line }),
      svg("path", { class: "cda-head", d: head }),
      svg("path", { class: "cda-cross", d: `M${middle.join(" ")}m-4 -4l8 8m0 -8l-8 8` }),
    );
  }

  /** @param {string} key */
  #isFixed(key) {
    const { nodes } = this.link.board;
    return key.includes("~") || endsOf(key).some((node) => nodes[node].role === "latent");
  }

  /** @param {string} key */
  #onClick(key) {
    if (!this.link.editing && !this.#isFixed(key)) this.cut(key);
  }

  /** @param {string} key @param {import("./link.js").Route} route */
  #sign(key, [, , [x, y]]) {
    const action = this.link.findingsOn(key).at(0)?.edit[0];
    if (!action) return [];
    const transform = `translate(${x} ${lagsOf(key).length ? y - 16 : y})`; // clear of the label
    return svg(
      "g",
      { class: "cda-sign", transform, "data-key": key, "data-finding": action },
      svg("g", {}, svg("circle", { r: 9 }), svg("path", { d: SIGNS[action] })),
    );
  }
}
