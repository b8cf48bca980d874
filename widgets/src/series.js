// The node in detail over time. A drag across it limits the interventions to a span.

import { html, setAttributes, setChildren, setShown, setText, svg } from "./dom.js";
import { followDrag } from "./drag.js";
import { choose, menu } from "./inputs.js";
import { draw } from "./shapes.js";

export class SeriesView {
  /** In characters. It only grows, or the periods would move under a drag. */
  #margin = 7;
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
    this.element = html("div", { class: "cda-series cda-when-exploring" }, this.units, this.#plot);
  }

  /** After the board has changed. */
  rebuild() {
    const { time } = this.link.board;
    this.element.hidden = !time;
    this.units.hidden = !time?.units.length;
    this.units.replaceChildren(...(time?.units ?? []).map((label) => new Option(label)));
    showTicks(this.#dates, time?.ticks ?? [], "left");
  }

  mark() {
    const { span, unit, board } = this.link;
    choose(this.units, (unit ?? -1) + 1);
    setShown(this.#span, span);
    if (!span || !board.time) return;
    this.#span.style.left = `${(100 * span[0]) / board.time.periods}%`;
    this.#span.style.width = `${(100 * (span[1] - span[0] + 1)) / board.time.periods}%`;
  }

  /** @param {import("./link.js").Answer} answer */
  update({ strips }) {
    if (!this.link.board.time) return;
    const viewBox = `0 0 ${this.link.board.time.strip.join(" ")}`;
    const make = () => {
      const picture = svg("svg", { viewBox, preserveAspectRatio: "none", role: "img" });
      const strip = html("div", { class: "cda-strip" }, picture, html("div"));
      return html("figure", {}, html("figcaption"), strip);
    };
    setChildren(this.#strips, strips, make, (figure, [title, paths, ticks]) => {
      const [caption, strip] = figure.children;
      const [picture, labels] = strip.children;
      setText(caption, title);
      setAttributes(draw(picture, paths), { "aria-label": title });
      showTicks(labels, ticks, "bottom");
      this.#margin = Math.max(this.#margin, ...ticks.map(([, label]) => label.length));
    });
    this.element.style.paddingLeft = `calc(${this.#margin}ch + 12px)`;
  }

  /** @param {PointerEvent} start */
  #drag(start) {
    const periods = this.link.board.time?.periods;
    if (!periods) return;
    const { left, width } = this.#plot.getBoundingClientRect();
    /** @param {PointerEvent} event */
    const periodOf = ({ clientX }) =>
      Math.max(0, Math.min(periods - 1, Math.floor(((clientX - left) / width) * periods)));
    followDrag(start, this.#plot, {
      move: (event) => {
        const span = [periodOf(start), periodOf(event)].sort((a, b) => a - b);
        if (String(span) === String(this.link.span)) return;
        this.link.span = span;
        this.changed();
      },
    });
  }
}

/** @param {Element} parent @param {import("./link.js").Ticks} ticks @param {"left" | "bottom"} side */
function showTicks(parent, ticks, side) {
  const make = () => html("span");
  setChildren(parent, ticks, make, (tick, [place, label]) => {
    setAttributes(tick, { style: `${side}: ${(100 * place).toFixed(1)}%` });
    setText(tick, label);
  });
}
