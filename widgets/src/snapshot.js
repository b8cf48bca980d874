// Keeps the picture that a saved notebook shows in the widget's place up to date.

import { html, setText, svg } from "./dom.js";
import { draw, legendKey } from "./shapes.js";

const REST_MS = 800;
const MOST_PIXELS = 2200;
const MARGIN = 4;
const LEGEND_HEIGHT = 26;
const LEGEND_STEP = 170;

export class SnapshotView {
  /** While this view is on the page, the picture is not. */
  element = html("style");
  #timer = 0;

  /** @param {import("./link.js").Link} link @param {import("./graph.js").GraphView} graph */
  constructor(link, graph) {
    this.link = link;
    this.graph = graph;
  }

  /** The picture is taken once the page has come to rest. */
  update() {
    const key = this.link.model.get("_snapshot_key");
    setText(this.element, key && `.${key}, .jp-OutputArea-child:has(.${key}) { display: none }`);
    this.cancel();
    if (key) this.#timer = window.setTimeout(() => this.#take(), REST_MS);
  }

  cancel() {
    window.clearTimeout(this.#timer);
  }

  async #take() {
    const { layout, stage, edges } = this.graph;
    if (!layout || this.link.busy) return;
    // An edge that was drawn among cards that stay put may swing out of their layout.
    const box = edges.element.getBBox();
    const [left, top] = [box.x, box.y].map((start) => Math.min(0, start - MARGIN));
    const right = Math.max(layout.width, box.x + box.width + MARGIN, 3 * LEGEND_STEP + 20);
    const bottom = Math.max(layout.height, box.y + box.height);
    const [width, height] = [right - left, bottom - top + LEGEND_HEIGHT].map(Math.ceil);
    const world = /** @type {SVGGElement} */ (stage.world.cloneNode(true));
    world.removeAttribute("style");
    for (const lens of world.querySelectorAll(".cda-lens")) lens.remove();
    const legend = Object.entries(this.link.board.legend).map(([style, label], index) =>
      draw(svg("g", { transform: `translate(${18 + LEGEND_STEP * index} ${bottom + 4})` }), [
        legendKey(style),
        ["", label, 24, 11, "start"],
      ]),
    );
    const viewBox = `${left} ${top} ${width} ${height}`;
    const picture = svg(
      "svg",
      { width, height, style: "background: #fff" },
      svg("style", {}, this.link.model.get("_css") ?? ""),
      svg("g", { class: "cda-explorer" }, svg("svg", { viewBox }, world, ...legend)),
    );
    const image = new Image();
    const text = new XMLSerializer().serializeToString(picture);
    // XML has no place for the control characters that a name may hold.
    image.src = `data:image/svg+xml,${encodeURIComponent(text.replace(/[\0-\x1f]/g, " "))}`;
    await image.decode();
    const scale = Math.min(1.5, MOST_PIXELS / Math.max(width, height));
    const canvas = new OffscreenCanvas(Math.round(width * scale), Math.round(height * scale));
    canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
    this.link.post({ snapshot: width }, [await (await canvas.convertToBlob()).arrayBuffer()]);
  }
}
