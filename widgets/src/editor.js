// Edit mode: its bar, the selection of an edge, and its keys.

import { button, html, named, setText } from "./dom.js";
import { endsOf } from "./edges.js";
import { FindingsView } from "./findings.js";
import { Pen } from "./gestures.js";
import { choice } from "./inputs.js";
import { EdgeMenu } from "./menu.js";

const AT_REST =
  "Drag from a cause to its effect, or click one and then the other. Click an edge to reverse or remove it.";
const KEYS = "Enter starts an edge, E goes through this node's edges, and Delete takes it out.";

export class EditorView {
  hint = html("p", { class: "cda-hint cda-when-editing", role: "status" }, AT_REST);
  #lag = html("input", {
    type: "number",
    min: 1,
    value: 1,
    hidden: true,
    ...named("Lag in periods"),
  });
  #refusal = html("p", { class: "cda-refusal", role: "alert" });
  #news = html("p", { class: "cda-news", role: "status" });
  #undo = button("Undo", () => this.#step("undo"), { title: "Ctrl+Z" });
  #redo = button("Redo", () => this.#step("redo"), { title: "Ctrl+Shift+Z" });
  /** Whether a search's verdict is awaited, which is then brought on to the screen. */
  #searching = false;
  /** The card that the keyboard was last on. */
  #home = 0;

  /**
   * @param {import("./link.js").Link} link
   * @param {import("./graph.js").GraphView} graph
   * @param {() => void} asked Called after each request.
   */
  constructor(link, graph, asked) {
    this.asked = asked;
    this.link = link;
    this.graph = graph;
    this.pen = new Pen(
      graph,
      (edit) => this.send({ verb: "edit", edit }),
      () => this.#select(undefined),
    );
    this.findings = new FindingsView(
      link,
      (command) => this.send(command),
      (key) => this.#light(key),
    );
    this.menu = new EdgeMenu(graph, (command) => this.send(command));
    const setPen = () => {
      this.pen.lag = this.#lag.hidden ? 0 : Math.max(1, Math.round(this.#lag.valueAsNumber) || 1);
      this.pen.start(this.pen.source);
    };
    this.kinds = choice("New edges", ["→ Cause", "↔ Hidden cause", "⇢ Lag"], 0, (index) => {
      this.pen.hidden = index === 1;
      this.#lag.hidden = index !== 2;
      setPen();
    });
    this.#lag.addEventListener("input", setPen);
    this.bar = html(
      "div",
      { class: "cda-edit-bar cda-when-editing" },
      this.kinds,
      this.#lag,
      html("div", { class: "cda-choice" }, this.#undo, this.#redo),
      button("Check", () => this.send({ verb: "check" }), {
        title: "Test the graph against the data",
      }),
      button("Discover", () => this.send({ verb: "discover" }), {
        title: "Suggest edges from the data, with this graph as prior knowledge",
      }),
      button("Tidy", () => this.send({ verb: "tidy" }), { title: "Arrange the cards afresh" }),
    );
    const { stage } = graph;
    const notices = html(
      "div",
      { class: "cda-notices", click: () => this.#say("", []) },
      this.#refusal,
      this.#news,
    );
    stage.element.append(notices);
    stage.canvas.addEventListener("click", (event) => this.#onClick(event));
    stage.element.addEventListener("focusin", (event) => this.#onFocus(event));
  }

  /** @param {import("./link.js").Command} command */
  send(command) {
    // The detail view goes to the node that is about to be refitted.
    const node = command.edit?.[command.edit[0] === "reverse" ? 1 : 2] ?? -1;
    if (command.verb === "edit" && this.link.board.nodes[node].spec) this.link.focus = [node];
    if (this.graph.stage.element.matches(":focus-within") && this.menu.key) this.#goHome();
    this.pen.start(undefined);
    this.#say("", []);
    this.#searching ||= ["check", "discover"].includes(command.verb);
    this.link.request({ command });
    this.asked();
  }

  /** After the graph, the findings or the mode have changed. */
  rebuild() {
    const { editing, edits } = this.link;
    // An edge may be begun while the last one is fitted.
    const { source } = this.pen;
    this.pen.start(editing && this.graph.cards.all.has(source ?? -1) ? source : undefined);
    this.#say("", []);
    if (!editing || !edits.findings) return;
    // A disabled button would drop the focus, and the next keys would go to the notebook.
    this.#undo.setAttribute("aria-disabled", String(!edits.undo));
    this.#redo.setAttribute("aria-disabled", String(!edits.redo));
    this.kinds.children[2].toggleAttribute("hidden", !edits.lags);
    this.findings.rebuild();
  }

  /** @param {import("./link.js").Answer} answer */
  update({ refusal, news }) {
    if (refusal || news.length) this.#say(refusal, news);
    if (!this.#searching || this.link.busy) return;
    this.#searching = false;
    this.findings.reveal();
  }

  /** A key that it uses has its default prevented.
   * @param {KeyboardEvent} event
   */
  onKey(event) {
    const target = /** @type {Element} */ (event.target);
    if (!this.link.editing || event.altKey || target.matches("input, select")) return;
    const key = event.key.toLowerCase().replace("backspace", "delete");
    const node = numberOf(target);
    const shortcut = this.menu.buttonFor(key);
    if (event.ctrlKey || event.metaKey) {
      if (key !== "z" && key !== "y") return;
      this.#step(key === "y" || event.shiftKey ? "redo" : "undo");
    } else if (key === "escape") {
      const said = this.#refusal.textContent || this.#news.textContent;
      if (!this.menu.key && this.pen.source === undefined && !said) return;
      if (this.menu.key) this.#goHome();
      this.pen.start(undefined);
      this.#say("", []);
    } else if (key === "e" && (node !== undefined || this.menu.key))
      this.#nextEdge(event.shiftKey ? -1 : 1);
    // A Delete that is held down would go on from an edge to its node.
    else if (key === "delete" && event.repeat) return;
    else if (key === "delete" && node !== undefined) this.send({ verb: "exclude", node });
    else if (key.startsWith("arrow") && this.menu.key) this.#goHome();
    else if (shortcut) shortcut.click();
    else return;
    event.preventDefault();
  }

  /** @param {"undo" | "redo"} verb */
  #step(verb) {
    if (this.link.edits[verb] || this.link.busy) this.send({ verb });
  }

  /** @param {MouseEvent} event */
  #onClick(event) {
    const target = /** @type {Element} */ (event.target);
    if (!this.link.editing || target.closest(".cda-node")) return;
    const root = /** @type {Document} */ (target.getRootNode());
    const under = [target, ...root.elementsFromPoint(event.clientX, event.clientY)];
    const found = under.map((one) => one.closest("[data-key]")?.getAttribute("data-key") ?? "");
    // Where edges overlap, each click selects the next.
    const keys = found[0] ? [...new Set(found)].filter(Boolean) : [];
    const key = keys[(keys.indexOf(this.menu.key ?? "") + 1) % keys.length];
    // A pan ends as a click on the canvas, and must not drop an edge that is half drawn.
    if (!key && this.graph.stage.panned) return;
    this.pen.start(undefined);
    if (key) this.#select(key, this.graph.stage.pointOf(event));
  }

  /** @param {FocusEvent} event */
  #onFocus(event) {
    const node = numberOf(/** @type {Element} */ (event.target));
    if (node === undefined) return;
    this.#home = node;
    this.#select(undefined);
    this.pen.aimAt(node);
  }

  #goHome() {
    const { all } = this.graph.cards;
    (all.get(this.#home)?.element ?? this.graph.stage.canvas).focus({ preventScroll: true });
  }

  /** @param {number} step */
  #nextEdge(step) {
    const { edges, layout, stage } = this.graph;
    const keys = [...edges.all.keys()].filter((key) => endsOf(key).includes(this.#home));
    const now = keys.indexOf(this.menu.key ?? "");
    const key = keys.at((Math.max(now, step < 0 ? 0 : -1) + step) % keys.length);
    if (!key || !layout) return;
    const [x, y] = layout.routes[key][2];
    this.pen.start(undefined);
    stage.reveal(x, y, false);
    edges.all.get(key)?.focus({ preventScroll: true });
    this.#select(key, [x, y]);
  }

  /** @param {string | undefined} key @param {number[]} point */
  #select(key, point = []) {
    const { board } = this.link;
    this.menu.open(key, point);
    this.#light(null);
    const { source, hidden, lag } = this.pen;
    const wanted = hidden
      ? "what shares a hidden cause with"
      : `${lag ? "a later" : "an"} effect of`;
    const plain = " With Shift, the edge is ↔. Faded nodes would close a cycle.";
    const shift = lag ? " That may be itself." : hidden ? "" : plain;
    const resting = this.graph.cards.element.querySelector(":focus-visible") ? KEYS : AT_REST;
    setText(
      this.hint,
      source === undefined
        ? resting
        : `Now choose ${wanted} ${board.nodes[source].name}.${shift} Esc cancels.`,
    );
  }

  /** @param {string | null} lit Beside the selected edge. */
  #light(lit) {
    const edge = lit ?? this.menu.key;
    this.graph.edges.point(edge ? endsOf(edge) : []);
    const middle = lit && this.graph.layout?.routes[lit]?.[2];
    if (middle) this.graph.stage.reveal(middle[0], middle[1], false);
    for (const [key, element] of this.graph.edges.all)
      element.toggleAttribute("data-lit", key === lit || key === this.menu.key);
  }

  /** @param {string} refusal @param {string[]} news */
  #say(refusal, news) {
    setText(this.#refusal, refusal);
    setText(this.#news, news.join("\n"));
  }
}

/** The node whose card holds this element. @param {Element} element */
function numberOf(element) {
  const number = element.closest("[data-number]")?.getAttribute("data-number");
  return number ? Number(number) : undefined;
}
