// One row of inputs for each intervention.

import { button, html, named, setShown } from "./dom.js";
import { endsOf } from "./edges.js";
import { choice } from "./inputs.js";
import { inputsFor } from "./modes.js";
import { SpanRow } from "./span.js";

/**
 * @typedef {import("./link.js").Control} Control
 */

/** @type {Record<string, string>} */
const MODE_HINTS = {
  set: "Do: give every row this value",
  shift: "Do: add to the value that each row would have had",
  scale: "Do: multiply the value that each row would have had",
  draw: "Do: draw from a distribution, whatever the parents are",
  cut: "Do: remove edges into this node",
  see: "See: look only at rows that have this value",
  python: "Set from Python",
};

export class ControlsView {
  element = html("div", { class: "cda-controls", role: "group", "aria-label": "Scenario" });

  /**
   * @param {import("./link.js").Link} link
   * @param {() => void} changed
   * @param {(node: number) => void} leave Takes the keyboard's focus when a row goes.
   */
  constructor(link, changed, leave) {
    this.leave = leave;
    this.link = link;
    this.changed = changed;
    this.span = new SpanRow(link, changed);
  }

  /** Only for changes from outside a row: rebuilding one would end a drag inside it. */
  rebuild() {
    const rows = this.link.controls.map((control) => this.#row(control));
    this.element.replaceChildren(...rows, this.span.element);
  }

  mark() {
    this.span.mark();
    setShown(this.element, this.link.controls.length || !this.span.element.hidden);
  }

  /** @param {import("./link.js").Answer} answer */
  update(answer) {
    this.span.update(answer);
  }

  reset() {
    this.link.controls = [];
    this.link.span = null;
    this.#rebuilt();
  }

  /** @param {number} node */
  toggle(node) {
    if (!this.link.board.nodes[node].spec) return;
    const control = this.link.controlOf(node);
    if (control) control.on = !control.on;
    this.#rebuilt(control ?? this.#add(node));
  }

  /** A node takes one intervention, so a cut puts its control aside until the edges are back.
   * @param {string} key
   */
  cut(key) {
    const [parent, child] = endsOf(key);
    const index = this.link.board.nodes[child].parents.indexOf(parent);
    const known = this.link.controlOf(child);
    const control = known ?? this.#add(child);
    const removed = this.link.answer.edges[key] === "removed";
    if (known?.on && control.mode !== "cut" && removed) {
      control.on = false; // the intervention removed this edge, so the click restores it
      return this.#rebuilt(control);
    }
    if (known && control.mode !== "cut") control.paused = { mode: control.mode, on: control.on };
    if (!known?.on || control.mode !== "cut") control.cut.fill(false);
    control.cut[index] = !control.cut[index];
    Object.assign(control, { mode: "cut", on: true });
    if (!control.cut.includes(true)) {
      if (!control.paused) this.#drop(control);
      Object.assign(control, control.paused, { paused: null });
    }
    this.#rebuilt(control);
  }

  /** @param {number} node @returns {Control} */
  #add(node) {
    const control = { ...structuredClone(this.link.board.nodes[node].spec.start), node };
    this.link.controls.push(control);
    return control;
  }

  /** @param {Control} control */
  #drop(control) {
    this.link.controls = this.link.controls.filter((other) => other !== control);
  }

  /** @param {Control} [touched] Its row is brought on to the screen. */
  #rebuilt(touched) {
    this.rebuild();
    this.changed();
    const row = this.element.children[touched ? this.link.controls.indexOf(touched) : -1];
    row?.scrollIntoView({ block: "nearest" });
  }

  /** @param {Control} control */
  #row(control) {
    const { name, spec } = this.link.board.nodes[control.node];
    const inputs = html("div", { class: "cda-inputs" });
    const toggle = html("input", { type: "checkbox", role: "switch", ...named(`Apply ${name}`) });
    const refresh = () => {
      toggle.checked = control.on;
      row.classList.toggle("cda-seen", control.mode === "see");
      row.classList.toggle("cda-off", !control.on);
    };
    const apply = (on = true) => {
      control.on = on;
      refresh();
      this.changed();
    };
    const fill = () =>
      inputs.replaceChildren(...inputsFor(this.link.board, control, () => apply(), fill));
    const modes = control.caption ? ["python", ...spec.modes] : spec.modes;
    const modeChoice = choice(`Mode of ${name}`, modes, modes.indexOf(control.mode), (index) => {
      Object.assign(control, { mode: modes[index], paused: null });
      fill();
      apply();
    });
    modes.forEach((mode, index) =>
      modeChoice.children[index].setAttribute("title", MODE_HINTS[mode]),
    );
    const remove = () => {
      this.#drop(control);
      this.#rebuilt();
      this.leave(control.node);
    };
    toggle.addEventListener("change", () => apply(toggle.checked));
    const row = html(
      "div",
      { class: "cda-control", role: "group", "aria-label": name, "data-control": name },
      html("label", { class: "cda-switch" }, toggle, html("span", { title: name }, name)),
      modeChoice,
      inputs,
      button("×", remove, { class: "cda-remove", ...named(`Remove ${name}`) }),
    );
    refresh();
    fill();
    return row;
  }
}
