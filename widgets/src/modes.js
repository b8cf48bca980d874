// The inputs that each mode of a control has.

import { html } from "./dom.js";
import { choice, menu, slider } from "./inputs.js";

/** @typedef {import("./inputs.js").Range} Range */

const FEW_LEVELS = 5;

/**
 * @param {import("./link.js").Board} board
 * @param {import("./link.js").Control} control
 * @param {() => void} apply
 * @param {() => void} refill Builds these inputs again.
 */
export function inputsFor(board, control, apply, refill) {
  const { name, spec, parents } = board.nodes[control.node];
  const { min, max, step, unit, observed, reach, clock } = spec;
  /** @type {Range} */
  const values = { min, max, step, observed, date: spec.type === "date", clock, unit };
  /** @param {string} key @param {string} label @param {Range} range */
  const sliderFor = (key, label, range, shown = "") =>
    slider(`${label} of ${name}`, shown, range, control[key], (value) => {
      control[key] = value;
      apply();
    });

  if (control.mode === "python")
    return [html("span", { class: "cda-hint" }, `${control.caption}, set from Python`)];
  if (control.mode === "shift")
    return [sliderFor("shift", "Shift", { min: -reach, max: reach, step, unit })];
  if (control.mode === "scale")
    return [sliderFor("scale", "Factor", { min: 0, max: 3, step: 0.01, unit: "times" })];
  if (control.mode === "cut") {
    const boxes = parents.map((parent, index) => {
      const box = html("input", { type: "checkbox", checked: control.cut[index] });
      box.addEventListener("change", () => {
        control.cut[index] = box.checked;
        apply();
      });
      return html("label", { class: "cda-parent" }, box, board.nodes[parent].name);
    });
    const paused = control.paused?.on
      ? `A node takes one intervention. Its ${control.paused.mode} returns with the edge.`
      : "";
    return [...boxes, html("span", { class: "cda-hint" }, paused)];
  }
  if (control.mode === "draw" && spec.type === "levels") {
    return spec.levels.map((/** @type {string} */ level, /** @type {number} */ index) =>
      slider(
        `Weight of ${level}`,
        level,
        { min: 0, max: 100, step: 1 },
        control.weights[index],
        (value) => {
          control.weights[index] = value;
          apply();
        },
      ),
    );
  }
  if (control.mode === "draw") {
    const shapes = ["uniform", "normal"];
    const shape = choice(
      `Distribution of ${name}`,
      shapes,
      shapes.indexOf(control.shape),
      (index) => {
        const inputs = shape.parentElement;
        control.shape = shapes[index];
        refill();
        inputs?.querySelectorAll("button")[index].focus();
        apply();
      },
    );
    const spreads = { min: step, max: reach, step };
    const sliders =
      control.shape === "normal"
        ? [sliderFor("value", "Mean", values, "mean"), sliderFor("spread", "Spread", spreads, "sd")]
        : [
            sliderFor("low", "Lowest value", values, "from"),
            sliderFor("high", "Highest value", values, "to"),
          ];
    return [shape, html("div", { class: "cda-sliders" }, ...sliders)];
  }
  if (spec.type !== "levels" && control.mode === "see") {
    // Only what happens can be seen.
    const first = Math.max(min, min + Math.ceil((observed[0] - min) / step - 1e-6) * step);
    const seen = { min: Number(first.toPrecision(12)), max: Math.min(max, observed[1]) };
    return [sliderFor("value", "Value", { ...values, ...seen })];
  }
  if (spec.type !== "levels") return [sliderFor("value", "Value", values)];
  const labels = spec.levels.map((/** @type {string} */ level, /** @type {number} */ index) =>
    spec.unseen[index] ? `${level} (not in the data)` : level,
  );
  return [
    (labels.length <= FEW_LEVELS ? choice : menu)(
      `Value of ${name}`,
      labels,
      control.value,
      (index) => {
        control.value = index;
        apply();
      },
    ),
  ];
}
