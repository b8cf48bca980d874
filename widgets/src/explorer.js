// Puts the explorer together.

import { ControlsView } from "./controls.js";
import { DetailView } from "./detail.js";
import { button, drawn, html, named, setText, svg } from "./dom.js";
import { GraphView } from "./graph.js";
import { Link } from "./link.js";

const MANY_NODES = 12;

class ExplorerView {
  #status = html("span", { class: "cda-status", role: "status" });
  #error = html("p", { class: "cda-error", role: "alert" });
  #notes = html("p", { class: "cda-notes", role: "status" });
  #code = html("code", { "aria-label": "Code for this scenario", tabindex: 0 });
  #report = html("p", { class: "cda-report", role: "status" });
  #rows = html("input", {
    type: "number",
    min: 0,
    step: 1,
    required: true,
    "aria-label": "Rows to add",
  });

  /** @param {import("./link.js").Model} model */
  constructor(model) {
    this.model = model;
    /** @type {import("./link.js").Board} */
    this.board = model.get("_board");
    this.link = new Link(model, (state) => {
      this.element.dataset.state = state;
      setText(this.#status, state === "waiting" ? "Waiting for the kernel…" : "");
    });
    this.graph = new GraphView(this.board, this);
    this.controls = new ControlsView(
      this.board,
      this.link,
      () => this.#changed(),
      (node) => this.graph.goTo(node),
    );
    this.detail = new DetailView(this.board, (focus) => {
      this.link.focus = focus;
      this.#changed();
    });
    this.element = html(
      "div",
      {
        // The second and third keep notebooks from reading dollar signs as mathematics.
        class: "cda-explorer tex2jax_ignore mathjax_ignore",
        // JupyterLab would take keys as commands: arrows to change cells, "d d" to delete one.
        "data-lm-suppress-shortcuts": true,
        keydown: (event) => event.stopPropagation(),
      },
      this.#toolbar(),
      this.graph.stage.element,
      this.controls.element,
      this.#error,
      this.#notes,
      this.detail.element,
      this.#footer(),
    );
  }

  /** What to do when Python changes each of the widget's attributes. */
  get listeners() {
    return {
      _layouts: () => this.graph.arrange(this.model.get("_layouts")),
      _learned: () => this.detail.showLearned(this.model.get("_learned")),
      _response: () => this.#show(this.model.get("_response")),
      n: () => (this.#rows.value = this.model.get("n")),
    };
  }

  /** @param {number} node */
  toggle(node) {
    const control = this.link.controlOf(node);
    if (control) control.on = !control.on;
    else this.#addControl(node);
    this.#changed({ rebuild: true });
  }

  /** @param {number} node @param {boolean} asPair */
  select(node, asPair) {
    const [first] = this.link.focus;
    this.link.focus = asPair && first !== node ? [first, node] : [node];
    this.#changed();
  }

  /** @param {number} parent @param {number} child */
  cut(parent, child) {
    const index = this.board.nodes[child].parents.indexOf(parent);
    const known = this.link.controlOf(child);
    const control = known ?? this.#addControl(child);
    if (known?.on && ["set", "draw", "python"].includes(control.mode)) {
      control.on = false; // the intervention removed this edge, so the click restores it
    } else {
      if (!known?.on || control.mode !== "cut") control.cut.fill(false);
      control.cut[index] = !control.cut[index];
      Object.assign(control, { mode: "cut", on: true });
      if (!control.cut.includes(true))
        this.link.controls = this.link.controls.filter((own) => own !== control);
    }
    this.#changed({ rebuild: true });
  }

  /** @param {number} node @returns {import("./link.js").Control} */
  #addControl(node) {
    const control = { ...structuredClone(this.board.nodes[node].dial.start), node };
    this.link.controls.push(control);
    return control;
  }

  #changed({ rebuild = false } = {}) {
    this.link.request();
    if (rebuild) this.controls.rebuild();
    this.#mark();
  }

  #mark() {
    this.graph.mark(this.link);
    this.detail.mark(this.link.focus);
  }

  /** @param {import("./link.js").Answer} answer */
  #show(answer) {
    if (this.link.receive(answer)) {
      this.controls.rebuild();
      this.#mark();
    }
    this.graph.update(answer);
    this.detail.update(answer.panels);
    setText(
      this.#error,
      answer.error && `${answer.error} The picture shows the last scenario that worked.`,
    );
    setText(this.#notes, answer.notes.join("\n"));
    setText(this.#code, answer.code);
    const { report } = answer;
    this.#report.replaceChildren(...(report ? [report.text, html("code", {}, report.code)] : []));
    this.element.dataset.answer = String(answer.number);
  }

  #toolbar() {
    const keys = Object.entries(this.board.legend).map(([style, label]) => {
      const outline = style === "model" ? "M0 6L18 6" : "M1 1L17 1L17 11L1 11Z";
      const key = svg(
        "svg",
        { width: 18, height: 12, "aria-hidden": "true" },
        ...drawn([[style, outline]]),
      );
      return html("span", {}, key, label);
    });
    const search = html("input", {
      type: "search",
      placeholder: "Find a node",
      "aria-label": "Find a node",
      hidden: this.board.nodes.length <= MANY_NODES,
      input: () => this.graph.search(search.value),
      keydown: (event) => {
        const node = event.key === "Enter" ? this.graph.search(search.value) : -1;
        if (node < 0) return;
        this.graph.search((search.value = ""));
        this.graph.goTo(node, true);
        this.select(node, false);
      },
    });
    const { stage } = this.graph;
    const zoom = html(
      "div",
      { class: "cda-choice", role: "group", "aria-label": "Zoom" },
      button("−", () => stage.zoom(1 / 1.35), named("Zoom out")),
      button("Fit", () => stage.fit(), named("Fit the graph")),
      button("+", () => stage.zoom(1.35), named("Zoom in")),
    );
    const reset = () => {
      this.link.controls = [];
      this.#changed({ rebuild: true });
    };
    return html(
      "header",
      { class: "cda-toolbar" },
      html("div", { class: "cda-legend" }, ...keys, html("small", {}, this.board.legendNote)),
      html("div", { class: "cda-tools" }, this.#status, search, zoom, button("Reset", reset)),
    );
  }

  #footer() {
    const copy = button("Copy", async () => {
      try {
        await navigator.clipboard.writeText(this.#code.textContent ?? "");
        setText(copy, "Copied");
      } catch {
        // Pages without HTTPS have no clipboard.
        getSelection()?.selectAllChildren(this.#code);
        setText(copy, "Press Ctrl+C");
      }
      window.setTimeout(() => setText(copy, "Copy"), 1500);
    });
    const commit = () => {
      if (!this.#rows.reportValidity()) return false;
      this.model.set("n", this.#rows.valueAsNumber);
      this.model.save_changes();
      return true;
    };
    this.#rows.addEventListener("change", commit);
    const augment = button("Augment", () => commit() && this.link.request({ augment: true }), {
      class: "cda-primary",
    });
    return html(
      "footer",
      {},
      html("div", { class: "cda-code" }, this.#code, copy),
      html("div", { class: "cda-augment" }, html("label", {}, this.#rows, "rows"), augment),
      this.#report,
    );
  }
}

export default {
  /** @param {{model: import("./link.js").Model, el: HTMLElement}} context */
  render({ model, el }) {
    const view = new ExplorerView(model);
    const listeners = Object.entries(view.listeners);
    el.append(view.element);
    for (const [name, listener] of listeners) {
      model.on(`change:${name}`, listener);
      listener();
    }
    // Fitting changes the observed element's height, so it waits for the next frame.
    const resizing = new ResizeObserver(() => requestAnimationFrame(() => view.graph.arrange()));
    resizing.observe(view.graph.stage.element);
    return () => {
      resizing.disconnect();
      for (const [name, listener] of listeners) model.off(`change:${name}`, listener);
    };
  },
};
