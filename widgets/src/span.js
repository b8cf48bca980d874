// The control for when interventions act: always, or in a span of periods.

import { html, setAttributes, setShown, setText } from "./dom.js";
import { choice, press } from "./inputs.js";

/** The modes that a span may not limit. */
const UNLIMITED = ["draw", "cut", "python"];

export class SpanRow {
  #dates = html("span", { role: "status" });

  /** @param {import("./link.js").Link} link @param {() => void} changed */
  constructor(link, changed) {
    this.link = link;
    this.extent = choice("When", ["always", "in a span"], 0, (index) => {
      const periods = link.board.time?.periods ?? 0;
      link.span = index ? (link.span ?? [0.4, 0.5].map((at) => Math.floor(at * periods))) : null;
      changed();
    });
    this.extent.children[1].setAttribute("title", "Limits set, shift and scale to these periods");
    this.ends = ["First period", "Last period"].map((label, side) => {
      const track = html("input", { type: "range", "aria-label": label });
      track.addEventListener("input", () => {
        const period = track.valueAsNumber;
        const [first, last] = link.span ?? [period, period];
        link.span = side ? [Math.min(first, period), period] : [period, Math.max(last, period)];
        changed();
      });
      return track;
    });
    this.element = html(
      "div",
      { class: "cda-control", role: "group", "aria-label": "Span of time" },
      html("span", { class: "cda-switch" }, "When"),
      this.extent,
      html(
        "div",
        { class: "cda-inputs" },
        html("div", { class: "cda-slider" }, ...this.ends, this.#dates),
      ),
    );
  }

  mark() {
    const { span, controls, board } = this.link;
    setShown(this.element, board.time && (span || controls.some(({ mode }) => mode !== "python")));
    if (this.element.hidden) return;
    press(this.extent, span ? 1 : 0);
    this.ends.forEach((track, side) => {
      setAttributes(track, { hidden: !span, max: (board.time?.periods ?? 1) - 1 });
      if (span && track.valueAsNumber !== span[side]) track.valueAsNumber = span[side];
    });
  }

  /** @param {import("./link.js").Answer} answer */
  update({ dates, replayed, controls }) {
    if (this.element.hidden) return;
    const others = controls.some(({ on, mode }) => on && UNLIMITED.includes(mode));
    const unused = replayed && !others ? "" : ", for set, shift and scale only";
    const how = "Drag across the series to choose a span.";
    setText(this.#dates, dates.length ? dates.join(" to ") + unused : how);
    this.ends.forEach((track, side) =>
      setAttributes(track, { "aria-valuetext": dates[side] ?? "" }),
    );
  }
}
