// Larger views of the selected node or pair, and what can be estimated about it.

import { button, html, setAttributes, setChildren, setShown, setText, svg } from "./dom.js";
import { choose, menu } from "./inputs.js";
import { SeriesView } from "./series.js";
import { draw } from "./shapes.js";

export class DetailView {
  #live = html("div", { class: "cda-contents" });
  #learned = html("div", { class: "cda-contents" });
  #sentence = html("p", { class: "cda-hint" });
  #effect = html("p", { class: "cda-effect", role: "status" });
  #response = html("p", { class: "cda-response", role: "status" });
  #estimate = button(
    "Estimate the effect",
    () => this.link.request({ command: { verb: "effect" } }),
    { title: "The average effect of the interventions on this node, with a 95% interval" },
  );
  #cause = menu("Cause", [], 0, () => {});
  #respond = html(
    "div",
    { class: "cda-choice" },
    button(
      "Response to",
      () => {
        const node = this.#causes[this.#cause.selectedIndex];
        this.link.request({ command: { verb: "response", node } });
      },
      { title: "This node's response curve for a cause, and that cause's contribution" },
    ),
    this.#cause,
  );
  /** The nodes that the menus list. @type {number[]} */ #listed = [];
  /** @type {number[]} */ #causes = [];

  /** @param {import("./link.js").Link} link @param {() => void} changed */
  constructor(link, changed) {
    const picked = () => {
      const [first, second] = [this.first.selectedIndex, this.second.selectedIndex - 1];
      const places = second < 0 || second === first ? [first] : [first, second];
      link.focus = places.map((at) => this.#listed[at]);
      changed();
    };
    this.link = link;
    this.first = menu("Node in detail", [], 0, picked);
    this.second = menu("Compare with", [], 0, picked);
    this.series = new SeriesView(link, changed);
    this.element = html(
      "section",
      { class: "cda-detail", "aria-label": "Detail" },
      html(
        "header",
        {},
        html("b", {}, "Detail of"),
        this.first,
        html("span", {}, "against ", this.second),
        this.#respond,
        this.#estimate,
      ),
      this.#effect,
      this.#response,
      html("div", { class: "cda-charts" }, this.#live, this.#learned),
      this.#sentence,
    );
  }

  /** After the board has changed. */
  rebuild() {
    const { nodes } = this.link.board;
    this.#listed = [...nodes.keys()].filter((node) => nodes[node].role === "column");
    this.first.replaceChildren(...this.#options(this.#listed));
    this.second.replaceChildren(new Option("nothing"), ...this.#options(this.#listed));
    this.series.rebuild();
  }

  /** Follows the page's own state, so an effect goes as soon as anything is touched. */
  mark() {
    const [first, second = -1] = this.link.focus;
    choose(this.first, this.#listed.indexOf(first));
    choose(this.second, this.#listed.indexOf(second) + 1);
    showLines(this.#effect, []);
    this.series.mark();
  }

  /** @param {import("./link.js").Answer} answer */
  update(answer) {
    this.#showCharts(this.#live, answer.charts);
    setShown(this.#estimate, answer.estimable && !answer.error);
    showLines(this.#effect, this.link.busy ? [] : answer.effect);
    showLines(this.#response, answer.response);
    this.series.update(answer);
  }

  /** @param {{sentence: string, charts: import("./shapes.js").Chart[], causes: number[]}} learned */
  showLearned({ sentence, charts, causes }) {
    setText(this.#sentence, sentence);
    this.#showCharts(this.#learned, charts);
    const chosen = this.#causes[this.#cause.selectedIndex];
    this.#causes = causes;
    this.#cause.replaceChildren(...this.#options(causes));
    this.#cause.selectedIndex = Math.max(0, causes.indexOf(chosen));
    this.#respond.hidden = !causes.length;
  }

  /** Whoever intervenes on a cause most likely wants the response to it. @param {number} node */
  preferCause(node) {
    if (this.#causes.includes(node)) choose(this.#cause, this.#causes.indexOf(node));
  }

  /** @param {number[]} nodes */
  #options(nodes) {
    return nodes.map((node) => new Option(this.link.board.nodes[node].name));
  }

  /** At their natural size, so that their text is too.
   * @param {Element} parent @param {import("./shapes.js").Chart[]} charts
   */
  #showCharts(parent, charts) {
    const [width, height] = this.link.board.chart;
    const make = () => {
      const picture = svg("svg", { width, height, role: "img" });
      return html("figure", { style: `width: ${width}px` }, html("figcaption"), picture);
    };
    setChildren(parent, charts, make, (figure, [title, shapes]) => {
      const [caption, picture] = figure.children;
      setText(caption, title);
      setAttributes(draw(picture, shapes), { "aria-label": title });
    });
  }
}

/** @param {Element} element @param {string[]} lines The first is the headline. */
function showLines(element, lines) {
  if (element.textContent === lines.join("\n")) return;
  const [headline, ...notes] = lines;
  element.replaceChildren(
    ...(headline ? [html("b", {}, headline), ...notes.map((note) => `\n${note}`)] : []),
  );
}
