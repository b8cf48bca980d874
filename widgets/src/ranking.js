// The nodes that the scenario moves, from most to least. Each leads to its card.

import { button, html, setShown, setText } from "./dom.js";

const MOST_RANKED = 12;

export class RankingView {
  /** @type {number[]} */ #ranked = [];
  /** These outlive answers, which spares each move of a slider their making. */
  #entries = Array.from({ length: MOST_RANKED }, (_, rank) => {
    const entry = button("", () => this.visit(this.#ranked[rank]));
    entry.replaceChildren(html("b"), html("span"));
    return entry;
  });
  element = html(
    "div",
    { class: "cda-ranking cda-when-exploring", role: "group", "aria-label": "Most moved" },
    html("span", { class: "cda-hint" }, "Most moved"),
    ...this.#entries,
  );

  /** @param {import("./link.js").Link} link @param {(node: number) => void} visit */
  constructor(link, visit) {
    this.link = link;
    this.visit = visit;
  }

  /** @param {import("./link.js").Answer} answer */
  update({ ranking, faces }) {
    this.#ranked = ranking;
    setShown(this.element, ranking.length > 1);
    this.#entries.forEach((entry, rank) => {
      setShown(entry, rank < ranking.length);
      if (entry.hidden) return;
      const [, caption, , size] = faces[ranking[rank]];
      setText(entry.children[0], this.link.board.nodes[ranking[rank]].name);
      setText(entry.children[1], ` ${caption}`);
      entry.style.setProperty("--cda-moved", String(size));
    });
  }
}
