// The node in detail over time. A drag across it limits the interventions to a span.

import { drawn, html, patch, svg } from "./dom.js";
import { menu } from "./inputs.js";
import { DRAG_PIXELS, whileHeld } from "./stage.js";

export class SeriesView {
  #strips = html("div");
  #span = html("div", { class: "cda-span" });
  #dates = html("div", { class: "cda-dates" });
  #plot = html(
    "div",
    { class: "cda-plot", pointerdown: (event) => this.#drag(event) },
    this.#span,
    this.#strips,
    this.#dates,
  );

  /** @param {import("./link.js").Link} link @param {() => void} changed */
  constructor(link, changed) {
    this.link = link;
    this.changed = changed;
    this.units = menu("Unit", [], 0, (index) => {
      link.unit = index ? index - 1 : null;
      changed();
    });
    this.element = html("div", { class: "cda-series" }, this.#plot);
  }

  /** After the board has changed. */
  rebuild() {
    const { time } = this.link.board;
    this.element.hidden = !time;
    this.units.hidden = !time?.units.length;
    this.units.replaceChildren(...(time?.units ?? []).map((label) => new Option(label)));
    this.#dates.replaceChildren(...tickLabels(time?.ticks ?? [], "left"));
  }

  mark() {
    const { span, unit, board } = this.link;
    this.units.selectedIndex = (unit ?? -1) + 1;
    this.#span.hidden = !span;
    if (!span || !board.time) return;
    this.#span.style.left = `${(100 * span[0]) / board.time.periods}%`;
    this.#span.style.width = `${(100 * (span[1] - span[0] + 1)) / board.time.periods}%`;
  }

  /** @param {import("./link.js").Answer} answer */
  update({ strips }) {
    if (!this.link.board.time) return;
    const viewBox = `0 0 ${this.link.board.time.strip.join(" ")}`;
    patch(
      this.#strips,
      strips.map(([title, paths, ticks]) =>
        html(
          "figure",
          {},
          html("figcaption", { title }, title),
          html(
            "div",
            { class: "cda-strip" },
            svg(
              "svg",
              { viewBox, preserveAspectRatio: "none", role: "img", "aria-label": title },
              ...drawn(paths),
            ),
            ...tickLabels(ticks, "bottom"),
          ),
        ),
      ),
    );
    const labels = strips.flatMap(([, , ticks]) => ticks.map(([, label]) => label.length));
    // The margin only grows, or the periods would move under a drag.
    const margin = Math.max(7, ...labels, Number(this.element.dataset.margin ?? 0));
    this.element.dataset.margin = String(margin);
    this.element.style.paddingLeft = `${margin}ch`;
  }

  /** @param {PointerEvent} start */
  #drag(start) {
    const periods = this.link.board.time?.periods;
    if (!periods || start.button !== 0) return;
    const { left, width } = this.#plot.getBoundingClientRect();
    /** @param {PointerEvent} event */
    const periodOf = ({ clientX }) =>
      Math.max(0, Math.min(periods - 1, Math.floor(((clientX - left) / width) * periods)));
    let dragged = false;
    whileHeld((event) => {
      dragged ||= Math.abs(event.clientX - start.clientX) >= DRAG_PIXELS;
      if (!dragged) return;
      this.#plot.setPointerCapture(event.pointerId);
      this.link.span = [periodOf(start), periodOf(event)].sort((a, b) => a - b);
      this.changed();
    });
  }
}

/** @param {import("./link.js").Ticks} ticks @param {"left" | "bottom"} side */
function tickLabels(ticks, side) {
  return ticks.map(([place, label]) => html("span", { style: `${side}: ${100 * place}%` }, label));
}
