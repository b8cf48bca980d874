// Puts the explorer together.

import { ControlsView } from "./controls.js";
import { DetailView } from "./detail.js";
import { html, setAttributes, setText } from "./dom.js";
import { EditorView } from "./editor.js";
import { FooterView } from "./footer.js";
import { GraphView } from "./graph.js";
import { Link } from "./link.js";
import { RankingView } from "./ranking.js";
import { SnapshotView } from "./snapshot.js";
import { followTheme, matchTheme } from "./theme.js";
import { ToolbarView } from "./toolbar.js";

/** @type {Record<string, string>} */
const WAITS = {
  check: "Checking the graph…",
  discover: "Searching for edges…",
  effect: "Estimating the effect…",
  response: "Estimating the response…",
};

class ExplorerView {
  #status = html("span", { class: "cda-status", role: "status" });
  #error = html("p", { class: "cda-error", role: "alert" });
  #notes = html("p", { class: "cda-notes", role: "status" });
  /** What was last drawn. Python sends only what has changed. @type {Record<string, unknown>} */
  #drawn = {};

  /** @param {import("./link.js").Model} model */
  constructor(model) {
    const link = (this.link = new Link(model, (state, verb) => this.#showState(state, verb)));
    const changed = () => this.#changed();
    const visit = (/** @type {number} */ node) => {
      this.graph.goTo(node, true);
      this.#select(node, false);
    };
    /** @type {GraphView} */
    this.graph = new GraphView(link, {
      activate: (node, shifted) => {
        if (link.editing) this.editor.pen.touch(node, shifted);
        else if (shifted) this.#select(node, true);
        else {
          this.controls.toggle(node);
          this.detail.preferCause(node);
        }
      },
      select: (node, asPair) => this.#select(node, asPair),
      exclude: (node) => this.editor.send({ verb: "exclude", node }),
      cut: (key) => this.controls.cut(key),
    });
    /** @type {EditorView} */
    this.editor = new EditorView(link, this.graph, () => this.#mark());
    /** @type {ControlsView} */
    this.controls = new ControlsView(link, changed, (node) => this.graph.goTo(node));
    const reset = () => this.controls.reset();
    this.toolbar = new ToolbarView(link, this.graph, this.editor, { visit, reset, changed });
    this.ranking = new RankingView(link, visit);
    this.detail = new DetailView(link, changed);
    this.footer = new FooterView(link);
    this.snapshot = new SnapshotView(link, this.graph);
    this.graph.stage.element.append(this.#status);
    this.pictures = html(
      "div",
      { class: "cda-pictures" },
      this.graph.stage.element,
      this.detail.series.element,
    );
    this.element = html(
      "div",
      {
        // The second and third keep notebooks from reading dollar signs as mathematics.
        class: "cda-explorer tex2jax_ignore mathjax_ignore",
        tabindex: -1,
        keydown: (event) => this.#onKey(event),
      },
      this.snapshot.element,
      this.toolbar.element,
      this.pictures,
      this.editor.findings.element,
      this.controls.element,
      this.#error,
      this.ranking.element,
      this.#notes,
      this.detail.element,
      this.footer.element,
    );
  }

  /** Python changes its other attributes only together with its answer. */
  show() {
    const { model, answer } = this.link;
    const focused = this.element.matches(":focus-within");
    const adopted = this.link.receive(answer);
    const now = Object.fromEntries(
      ["_board", "_layouts", "_edits", "_learned"].map((name) => [name, model.get(name)]),
    );
    Object.assign(now, { editing: answer.editing, chosen: this.link.editing });
    const changed = new Set(Object.keys(now).filter((name) => now[name] !== this.#drawn[name]));
    this.#drawn = now;
    if (changed.has("_board")) this.detail.rebuild();
    if (changed.delete("_learned")) this.detail.showLearned(model.get("_learned"));
    if (changed.size) {
      this.element.dataset.mode = answer.editing ? "edit" : "explore";
      this.pictures.classList.toggle("cda-with-series", !!this.link.board.time && !answer.editing);
      this.graph.redraw(model.get("_layouts"));
      this.editor.rebuild();
    }
    if (adopted) this.controls.rebuild();
    if (adopted || changed.size) this.#mark();
    const { graph, toolbar, editor, controls, ranking, detail, footer } = this;
    for (const part of [graph, toolbar, editor, controls, ranking, detail, footer])
      part.update(answer);
    this.snapshot.update();
    const error =
      answer.error && `${answer.error} The picture shows the last scenario that worked.`;
    const isNew = error && !this.#error.textContent;
    setText(this.#error, error);
    if (isNew && focused) this.#error.scrollIntoView({ block: "nearest" });
    setText(this.#notes, answer.notes.join("\n"));
    // If what had the focus is gone, the next keys would go to the notebook.
    if (focused && !this.element.matches(":focus-within"))
      graph.cards.all.get(this.link.focus[0])?.element.focus({ preventScroll: true });
    this.element.dataset.answer = String(answer.number);
  }

  /** @param {import("./link.js").State} state @param {string} verb */
  #showState(state, verb) {
    const waiting = WAITS[verb] ?? "Waiting for the kernel…";
    const text = { idle: "", busy: "", waiting, disconnected: "Disconnected: run the cell again" };
    // No style reads this attribute, or each move would restyle the widget twice.
    setAttributes(this.element, { "data-state": state });
    for (const name of ["waiting", "disconnected"])
      this.element.classList.toggle(`cda-${name}`, state === name);
    setText(this.#status, text[state]);
    // The code stays at hand, since it may be all that is left of a drawing.
    const frames = [this.element, this.pictures, this.graph.stage.element];
    const kept = [...frames, this.#status, this.footer.element];
    for (const part of frames.flatMap((frame) => [...frame.children]))
      part.toggleAttribute("inert", state === "disconnected" && !kept.some((one) => one === part));
  }

  /** The notebook gets its chords and Esc. It would take plain keys as commands too: arrows to
   * change cells, "d d" to delete one.
   * @param {KeyboardEvent} event
   */
  #onKey(event) {
    if (!event.defaultPrevented) this.editor.onKey(event);
    const leaves = event.key === "Escape" || (event.key === "Enter" && event.shiftKey);
    const typing = event.target instanceof HTMLInputElement && /^[azy]$/i.test(event.key);
    const chord = (event.ctrlKey || event.metaKey || event.altKey) && !typing;
    if (event.defaultPrevented || !(leaves || chord)) event.stopPropagation();
    else if (leaves) {
      const cell = this.element.parentElement?.closest("[tabindex]");
      if (cell instanceof HTMLElement) cell.focus({ preventScroll: true });
    }
  }

  /** @param {number} node @param {boolean} asPair */
  #select(node, asPair) {
    if (!this.link.board.nodes[node].spec) return;
    const [first] = this.link.focus;
    this.link.focus = asPair && first !== node ? [first, node] : [node];
    this.#changed();
  }

  #changed() {
    this.link.request();
    this.#mark();
  }

  #mark() {
    this.graph.cards.mark();
    this.controls.mark();
    this.detail.mark();
  }
}

export default {
  /** @param {{model: import("./link.js").Model, el: HTMLElement}} context */
  render({ model, el }) {
    const view = new ExplorerView(model);
    const { link, element } = view;
    const listeners = Object.entries({
      // marimo announces each attribute as it sets it, so the others may be yet to come.
      "change:_answer": () => queueMicrotask(() => view.show()),
      // When the kernel restarts, ipywidgets says this just before messages begin to fail.
      comm_live_update: () => window.setTimeout(() => link.post({})),
      "change:_snapshot_key": () => view.snapshot.update(),
      "change:n": () => view.footer.showRows(),
      "msg:custom": view.footer.receiveFile.bind(view.footer),
    });
    el.append(element);
    view.show();
    view.footer.showRows();
    for (const [event, listener] of listeners) model.on(event, listener);
    // Fitting changes the observed element's height, so it waits for the next frame.
    const resizing = new ResizeObserver(() =>
      requestAnimationFrame(() => {
        matchTheme(element);
        view.graph.resize();
      }),
    );
    resizing.observe(view.graph.stage.element);
    // A view from a notebook's saved widget state never had a kernel.
    if (el.matches(".jupyter-widgets-disconnected")) link.disconnect();
    const living = new AbortController();
    followTheme(element, living.signal);
    link.post({ view: link.sender, shown: true });
    return () => {
      link.post({ view: link.sender, shown: false });
      link.disconnect();
      view.snapshot.cancel();
      living.abort();
      resizing.disconnect();
      for (const [event, listener] of listeners) model.off(event, listener);
    };
  },
};
