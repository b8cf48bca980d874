// Under the graph in edit mode: the findings, and the columns that are left out.

import { html, named, setText, singleButton } from "./dom.js";
import { edgeLabel } from "./edges.js";

/**
 * @typedef {import("./link.js").Finding} Finding
 * @typedef {import("./link.js").Command} Command
 */

/** @type {Record<string, string>} */
const VERBS = {
  add: "Add",
  confound: "Add",
  remove: "Remove",
  unconfound: "Remove",
  reverse: "Reverse",
};

/** @param {import("./link.js").Board} board @param {Finding} finding */
export function proposal(board, { edit, key }) {
  return `${VERBS[edit[0]]} ${edgeLabel(board, key)}`;
}

/** @param {Finding} finding @param {(command: Command) => void} send */
export function verdictButtons({ edit, overruled }, send) {
  if (overruled) return [singleButton("Accept after all", () => send({ verb: "edit", edit }))];
  const [action, source, target] = edit;
  /** @type {Command} Data often find a link and not its direction. */
  const turned = { verb: "edit", edit: [action, target, source] };
  return [
    keyedButton("Accept", "A", () => send({ verb: "edit", edit })),
    keyedButton("Reject", "X", () => send({ verb: "reject", edit })),
    ...(action === "add" && !edit[3] ? [keyedButton("Add reversed", "R", () => send(turned))] : []),
  ];
}

/** A button that a key presses while its edge is selected.
 * @param {string} text @param {string} key @param {() => void} click
 */
export function keyedButton(text, key, click) {
  return singleButton(text, click, { "data-shortcut": key.toLowerCase(), title: `Key: ${key}` });
}

export class FindingsView {
  #head = html("div", { class: "cda-verdicts" });
  #list = html("ul", { "aria-label": "Findings" });
  #noteCount = html("summary");
  #noteText = html("p");
  #notes = html("details", { class: "cda-hint" }, this.#noteCount, this.#noteText);
  #outside = html("div", {
    class: "cda-left-out",
    role: "group",
    "aria-label": "Columns left out",
  });
  element = html(
    "section",
    { class: "cda-findings cda-when-editing" },
    this.#head,
    this.#list,
    this.#notes,
    this.#outside,
  );

  /**
   * @param {import("./link.js").Link} link
   * @param {(command: Command) => void} send
   * @param {(key: string | null) => void} light Points an edge out on the graph.
   */
  constructor(link, send, light) {
    this.link = link;
    this.send = send;
    this.light = light;
  }

  rebuild() {
    const { findings, verdicts, notes, rejected, more, suggested } = this.link.edits;
    // Whoever works down the list by keyboard lands on the same button of the next row.
    const place = [...this.#list.children].findIndex((row) => row.matches(":focus-within"));
    const pressed = this.#list.querySelector(":focus")?.textContent;
    this.#head.replaceChildren(
      html("p", { role: "status" }, verdicts.join("\n")),
      singleButton(`Restore ${rejected} rejected`, () => this.send({ verb: "restore" }), {
        hidden: !rejected,
      }),
      singleButton("Accept all suggestions", () => this.send({ verb: "accept" }), {
        hidden: suggested < 2,
      }),
    );
    this.#head.hidden = !verdicts.length;
    const rest = html("li", { class: "cda-hint" }, `${more} more will show as these are settled.`);
    this.#list.replaceChildren(...findings.map((one) => this.#row(one)), ...(more ? [rest] : []));
    const next = this.#list.children[Math.min(place, findings.length - 1)];
    const buttons = [...(next?.querySelectorAll("button") ?? [])];
    (buttons.find((one) => one.textContent === pressed) ?? buttons[0])?.focus({
      preventScroll: true,
    });
    this.#notes.hidden = !notes.length;
    setText(this.#noteCount, `${notes.length} note${notes.length === 1 ? "" : "s"} on the search`);
    setText(this.#noteText, notes.join("\n"));
    this.#showOutside();
    this.element.hidden = this.#head.hidden && this.#outside.hidden;
  }

  /** Scrolls no further than it must, so that the toolbar stays on the screen. */
  reveal() {
    for (const part of [this.#list, this.#head]) part.scrollIntoView({ block: "nearest" });
  }

  /** @param {Finding} finding */
  #row(finding) {
    const text = proposal(this.link.board, finding);
    const buttons = verdictButtons(finding, this.send);
    const [on, off] = [() => this.light(finding.key), () => this.light(null)];
    return html(
      "li",
      {
        "aria-label": text,
        "data-finding": finding.overruled ? "overruled" : finding.edit[0],
        pointerenter: on,
        pointerleave: off,
        focusin: on,
        focusout: off,
      },
      ...buttons.slice(0, 2),
      html(
        "p",
        {},
        html("b", {}, text),
        html("i", {}, finding.overruled && `${finding.overruled} `),
        html("span", { class: "cda-hint" }, finding.sentences.join("\n")),
      ),
      ...buttons.slice(2),
      html("small", {}, finding.origin),
    );
  }

  #showOutside() {
    const { outside } = this.link.edits;
    const chips = outside.map(([node]) => {
      const { name } = this.link.board.nodes[node];
      const include = () => this.send({ verb: "include", node });
      return singleButton(`+ ${name}`, include, named(`Bring ${name} into the graph`));
    });
    const why = new Set(outside.map(([, reason]) => reason).filter(Boolean));
    this.#outside.replaceChildren(
      html("b", {}, "Left out"),
      ...chips,
      html("p", { class: "cda-hint" }, [...why].join("\n")),
    );
    this.#outside.hidden = !outside.length;
  }
}
