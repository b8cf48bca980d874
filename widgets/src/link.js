// The conversation with Python: one request in flight, and only the newest one waiting.

/**
 * @typedef {import("./dom.js").Shape} Shape
 * @typedef {import("./dom.js").Panel} Panel
 * @typedef {{node: number, on: boolean, mode: string, cut: boolean[], [key: string]: any}} Control
 * @typedef {{type: string, modes: string[], start: any, [key: string]: any}} Dial
 * @typedef {{name: string, kind: string, parents: number[], shapes: Shape[], dial: Dial}} GraphNode
 * @typedef {{nodes: GraphNode[], card: number[], panel: number[],
 *   legend: Record<string, string>, legendNote: string}} Board
 * @typedef {{width: number, height: number, corners: number[][],
 *   routes: Record<string, [line: string, head: string, middle: number[]]>}} Layout
 * @typedef {{number: number, sender: string | null, controls: Control[], focus: number[],
 *   faces: Record<string, [Shape[], string]>, edges: Record<string, string>, panels: Panel[],
 *   notes: string[], code: string, error: string, report: {text: string, code: string} | null}} Answer
 * @typedef {{get(key: string): any, set(key: string, value: any): void, save_changes(): void,
 *   on(event: string, listener: () => void): void,
 *   off(event: string, listener: () => void): void}} Model
 */

const PATIENCE_MS = 350;

export class Link {
  /** @type {Control[]} */ controls = [];
  /** @type {number[]} */ focus = [];
  #sender = Math.random().toString(36).slice(2);
  #sent = 0;
  #inFlight = false;
  #stale = false;
  #augment = false;
  #timer = 0;

  /**
   * @param {Model} model
   * @param {(state: "idle" | "busy" | "waiting") => void} showState
   */
  constructor(model, showState) {
    this.model = model;
    this.showState = showState;
  }

  /** Ask for the current controls and focus. */
  request({ augment = false } = {}) {
    this.#stale = true;
    this.#augment ||= augment;
    if (this.#inFlight) return;
    const request = { controls: this.controls, focus: this.focus, augment: this.#augment };
    this.#inFlight = true;
    this.#stale = this.#augment = false;
    this.showState("busy");
    this.#timer = window.setTimeout(() => this.showState("waiting"), PATIENCE_MS);
    this.model.set(
      "_request",
      structuredClone({ ...request, sender: this.#sender, number: ++this.#sent }),
    );
    this.model.save_changes();
  }

  /** @param {Answer} answer @returns {boolean} Whether someone else changed the controls. */
  receive(answer) {
    const foreign = answer.sender !== this.#sender;
    if (foreign) {
      this.controls = structuredClone(answer.controls);
      this.focus = [...answer.focus];
    }
    // Python will still answer a request that crossed its own change, so it must be followed up.
    const again = foreign ? this.#inFlight : this.#stale;
    window.clearTimeout(this.#timer);
    this.#inFlight = false;
    if (again) this.request();
    else this.showState("idle");
    return foreign;
  }

  /** @param {number} node */
  controlOf(node) {
    return this.controls.find((control) => control.node === node);
  }
}
