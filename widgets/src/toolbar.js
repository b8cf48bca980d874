// Above the graph: the legend, the search, the zoom, the mode, and one line of help.

import { button, html, named, setShown, setText, svg } from "./dom.js";
import { choice, press } from "./inputs.js";
import { draw, legendKey } from "./shapes.js";

const MANY_NODES = 12;
const HOW_TO_EXPLORE =
  "Click a node to intervene, or an edge to cut it. The magnifier shows a node in detail, and Shift-click a pair.";
const HOW_TO_READ_A_REPLAY = "These are the observed rows. Grey against orange is the effect.";

/**
 * @typedef {{visit(node: number): void, reset(): void, changed(): void}} ToolbarActions
 */

export class ToolbarView {
  #search = html("input", { type: "search", placeholder: "Find a node", ...named("Find a node") });
  #hint = html("p", { class: "cda-hint cda-when-exploring" });
  #noMatch = html("span", { class: "cda-found", role: "status" });
  #offerText = html("span");

  /**
   * @param {import("./link.js").Link} link
   * @param {import("./graph.js").GraphView} graph
   * @param {import("./editor.js").EditorView} editor
   * @param {ToolbarActions} actions
   */
  constructor(link, graph, editor, { visit, reset, changed }) {
    const { stage } = graph;
    this.link = link;
    this.graph = graph;
    this.modes = choice("Mode", ["Explore", "Edit"], 0, (index) => {
      link.editing = index === 1;
      changed();
    });
    this.#search.addEventListener("input", () => this.#find());
    this.#search.addEventListener("keydown", (event) => {
      const node = event.key === "Enter" && !event.shiftKey ? this.#find() : undefined;
      if (!this.#search.value || (node === undefined && event.key !== "Escape")) return;
      event.preventDefault();
      this.#search.value = "";
      this.#find();
      if (node !== undefined) visit(node);
    });
    const resume = () => {
      link.editing = true;
      editor.send({ verb: "resume" });
    };
    this.offer = html(
      "div",
      { class: "cda-offer" },
      this.#offerText,
      button("Restore the drawing", resume),
      button("Dismiss", () => editor.send({ verb: "dismiss" })),
    );
    const keys = Object.entries(link.board.legend).map(([style, label]) => {
      const key = svg("svg", { width: 18, height: 12, "aria-hidden": "true" });
      return html("span", {}, draw(key, [legendKey(style)]), label);
    });
    const zoom = html(
      "div",
      { class: "cda-choice", role: "group", "aria-label": "Zoom" },
      button("−", () => stage.zoom(1 / 1.35), named("Zoom out")),
      button("Fit", () => stage.fit(undefined, link.editing), named("Fit the graph")),
      button("+", () => stage.zoom(1.35), named("Zoom in")),
    );
    const clear = button("Reset", reset, {
      class: "cda-when-exploring",
      title: "Clear the scenario",
    });
    this.element = html(
      "header",
      { class: "cda-toolbar" },
      this.offer,
      html("div", { class: "cda-legend cda-when-exploring" }, ...keys),
      editor.bar,
      html("div", { class: "cda-tools" }, this.#search, clear, zoom, this.modes),
      this.#hint,
      editor.hint,
    );
    stage.element.append(this.#noMatch);
  }

  /** @param {import("./link.js").Answer} answer */
  update({ faces, replayed, offer }) {
    const reading = replayed ? HOW_TO_READ_A_REPLAY : this.link.board.legendNote;
    setText(this.#hint, Object.keys(faces).length ? reading : HOW_TO_EXPLORE);
    press(this.modes, Number(this.link.editing));
    setShown(this.#search, this.graph.cards.all.size > MANY_NODES);
    setShown(this.offer, offer !== null);
    const edges = offer ? `, which differs in ${offer} edge${offer === 1 ? "" : "s"}` : "";
    setText(this.#offerText, `You edited this graph before. Go back to that drawing${edges}?`);
  }

  #find() {
    const node = this.graph.cards.search(this.#search.value);
    setText(this.#noMatch, node === undefined ? `No node matches “${this.#search.value}”.` : "");
    return node;
  }
}
