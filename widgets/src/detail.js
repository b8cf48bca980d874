// Larger views of the selected node or pair.

import { menu } from "./controls.js";
import { drawn, html, setText, svg } from "./dom.js";

export class DetailView {
  #live = html("div", { class: "cda-contents" });
  #learned = html("div", { class: "cda-contents" });
  #sentence = html("p", { class: "cda-hint" });

  /** @param {import("./link.js").Board} board @param {(focus: number[]) => void} pick */
  constructor(board, pick) {
    const names = board.nodes.map(({ name }) => name);
    const picked = () => {
      const [first, second] = [this.first.selectedIndex, this.second.selectedIndex - 1];
      pick(second < 0 || second === first ? [first] : [first, second]);
    };
    this.size = board.panel;
    this.first = menu("Node in detail", names, 0, picked);
    this.second = menu("Compare with", ["nothing", ...names], 0, picked);
    this.element = html(
      "section",
      { class: "cda-detail", "aria-label": "Detail" },
      html(
        "header",
        {},
        html("b", {}, "Detail of"),
        this.first,
        "against",
        this.second,
        this.#sentence,
      ),
      html("div", { class: "cda-panels" }, this.#live, this.#learned),
    );
  }

  /** @param {number[]} focus */
  mark([first, second = -1]) {
    this.first.selectedIndex = first;
    this.second.selectedIndex = second + 1;
  }

  /** @param {import("./dom.js").Panel[]} panels */
  update(panels) {
    this.#live.replaceChildren(...panels.map((panel) => this.#figure(panel)));
    const count = this.element.querySelectorAll("figure").length;
    this.element.style.setProperty("--cda-panels", String(count));
  }

  /** @param {{sentence: string, panels: import("./dom.js").Panel[]}} learned */
  showLearned({ sentence, panels }) {
    setText(this.#sentence, sentence);
    this.#learned.replaceChildren(...panels.map((panel) => this.#figure(panel)));
  }

  /** @param {import("./dom.js").Panel} panel */
  #figure([title, shapes]) {
    const attributes = { viewBox: `0 0 ${this.size.join(" ")}`, role: "img", "aria-label": title };
    return html(
      "figure",
      {},
      html("figcaption", { title }, title),
      svg("svg", attributes, ...drawn(shapes)),
    );
  }
}
