// The code, the Augment button, and the download of its rows.

import { button, html, setShown, setText } from "./dom.js";

export class FooterView {
  #code = html("code", { "aria-label": "Code", tabindex: 0 });
  #report = html("div", { class: "cda-report", role: "status" });
  #download = button("Download CSV", () => this.link.post({ download: this.link.sender }));
  #rows = html("input", {
    type: "number",
    min: 0,
    step: 1,
    required: true,
    "aria-label": "Rows to add",
  });

  /** @param {import("./link.js").Link} link */
  constructor(link) {
    this.link = link;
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
      link.model.set("n", this.#rows.valueAsNumber);
      link.model.save_changes();
      return true;
    };
    this.#rows.addEventListener("change", commit);
    const augment = button("Augment", () => commit() && link.request({ augment: true }), {
      class: "cda-primary",
    });
    this.augmenting = html(
      "div",
      { class: "cda-augment cda-when-exploring" },
      html("label", {}, this.#rows, "rows"),
      augment,
    );
    this.element = html(
      "footer",
      {},
      html(
        "p",
        { class: "cda-hint cda-when-editing" },
        "Your frame is unchanged. To keep this graph, run:",
      ),
      html("div", { class: "cda-code" }, this.#code, copy),
      this.augmenting,
      this.#report,
    );
  }

  showRows() {
    this.#rows.value = this.link.model.get("n");
  }

  /** @param {import("./link.js").Answer} answer */
  update({ code, report, replayed }) {
    setText(this.#code, code);
    setShown(this.augmenting, !replayed); // a plan is for the frame's own rows
    setShown(this.#report, report);
    if (!report) return;
    if ("error" in report) this.#report.replaceChildren(failure(report.error));
    else
      this.#report.replaceChildren(
        report.text,
        html("code", { "aria-label": "Result" }, report.result),
        this.#download,
        html("code", { "aria-label": "Code for the result" }, report.code),
      );
    if (this.element.matches(":focus-within")) this.#report.scrollIntoView({ block: "nearest" });
  }

  /** @param {{view?: string, error?: string}} message @param {DataView<ArrayBuffer>[]} buffers */
  receiveFile({ view, error }, buffers) {
    if (view !== this.link.sender) return;
    if (error) return this.#report.append(failure(error));
    const href = URL.createObjectURL(new Blob(buffers, { type: "text/csv" }));
    html("a", { href, download: "augmented.csv" }).click();
    window.setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}

/** @param {string} text */
function failure(text) {
  return html("p", { class: "cda-error", role: "alert" }, text);
}
