// The link to Python: one request in flight, and only the newest one waiting.
// Commands are never merged: they wait in line, and each rides on one request.

/**
 * @typedef {import("./shapes.js").Shape} Shape
 * @typedef {import("./shapes.js").Chart} Chart
 * @typedef {{node: number, on: boolean, mode: string, cut: boolean[],
 *   paused?: {mode: string, on: boolean} | null, [key: string]: any}} Control
 *   `paused` is what a click on an edge has put aside.
 * @typedef {{type: string, modes: string[], start: any, [key: string]: any}} ControlSpec
 * @typedef {{name: string, role: "column" | "latent" | "outside", kind: string, parents: number[],
 *   shapes: Shape[], spec: ControlSpec}} GraphNode Only a column has all of these.
 * @typedef {[place: number, label: string][]} Ticks
 * @typedef {{periods: number, strip: number[], ticks: Ticks, units: string[]}} Time
 * @typedef {{nodes: GraphNode[], edges: string[], card: number[], oval: number, chart: number[],
 *   legend: Record<string, string>, legendNote: string, time: Time | null}} Board
 * @typedef {[line: string, head: string, middle: number[]]} Route
 * @typedef {{width: number, height: number, corners: Record<string, number[]>,
 *   routes: Record<string, Route>, labels: Record<string, [at: number[], shapes: Shape[]]>}} Layout
 * @typedef {[action: string, source: number, target: number, lag?: number]} Edit
 * @typedef {{verb: string, edit?: Edit, node?: number}} Command
 * @typedef {{key: string, edit: Edit, sentences: string[], origin: string,
 *   overruled: string}} Finding
 * @typedef {{undo: boolean, redo: boolean, lags: boolean, outside: [node: number, why: string][],
 *   verdicts: string[], notes: string[], findings: Finding[], more: number, suggested: number,
 *   rejected: number}} Edits
 * @typedef {[shapes: (Shape | number)[], caption: string, briefs: string[], size: number]} Face
 *   A number is the place of a shape among those of the node at rest.
 * @typedef {[title: string, paths: Shape[], ticks: Ticks]} Strip
 * @typedef {{number: number, sender: string | null, revision: number, editing: boolean,
 *   controls: Control[], focus: number[], span: number[] | null, dates: string[],
 *   unit: number | null, faces: Record<string, Face>, ranking: number[],
 *   edges: Record<string, string>, charts: Chart[], strips: Strip[], response: string[],
 *   estimable: boolean, replayed: boolean, notes: string[], code: string, error: string,
 *   offer: number | null, news: string[], refusal: string, effect: string[],
 *   report: {text: string, result: string, code: string} | {error: string} | null}} Answer
 * @typedef {{get(key: string): any, set(key: string, value: any): void, save_changes(): void,
 *   send(content: object, callbacks?: undefined, buffers?: ArrayBuffer[]): void,
 *   on(event: string, listener: (...parts: any[]) => void): void,
 *   off(event: string, listener: (...parts: any[]) => void): void}} Model
 * @typedef {"idle" | "busy" | "waiting" | "disconnected"} State
 */

const PATIENCE_MS = 350;
const PING_MS = 2000;

export class Link {
  /** @type {Control[]} */ controls = [];
  /** @type {number[]} */ focus = [];
  /** The first and last period in which interventions act. @type {number[] | null} */ span = null;
  /** @type {number | null} */ unit = null;
  editing = false;
  busy = false;
  /** Names this view among the widget's. */
  sender = Math.random().toString(36).slice(2);
  #connected = true;
  /** Counts the graph's changes. */
  #revision = -1;
  /** @type {Command[]} */ #commands = [];
  #sent = 0;
  #stale = false;
  #augment = false;
  #timer = 0;

  /** @param {Model} model @param {(state: State, verb: string) => void} showState */
  constructor(model, showState) {
    this.model = model;
    this.showState = showState;
  }

  /** @returns {Board} */
  get board() {
    return this.model.get("_board");
  }

  /** @returns {Answer} */
  get answer() {
    return JSON.parse(this.model.get("_answer"));
  }

  /** @returns {Edits} */
  get edits() {
    return this.model.get("_edits");
  }

  /** Ask for the current controls and focus. @param {{augment?: boolean, command?: Command}} more */
  request({ augment = false, command } = {}) {
    if (!this.#connected) return;
    if (command) this.#commands.push(command);
    this.#stale = true;
    this.#augment ||= augment;
    if (this.busy) return;
    const { controls, focus, span, unit, editing, sender } = this;
    const next = this.#commands.shift() ?? null;
    const request = { controls, focus, span, unit, editing, sender, command: next };
    const counts = { revision: this.#revision, number: ++this.#sent };
    this.model.set("_request", structuredClone({ ...request, ...counts, augment: this.#augment }));
    this.busy = true;
    this.#stale = this.#augment = false;
    this.showState("busy", "");
    this.#timer = window.setTimeout(() => this.#wait(next?.verb ?? ""), PATIENCE_MS);
    this.model.save_changes();
  }

  /** A message that gets no answer. @param {object} content @param {ArrayBuffer[]} buffers */
  post(content, buffers = []) {
    try {
      if (this.#connected) this.model.send(content, undefined, buffers);
    } catch {
      this.disconnect(); // the kernel has died, or was shut down
    }
  }

  disconnect() {
    window.clearTimeout(this.#timer);
    this.#connected = this.busy = false;
    this.showState("disconnected", "");
  }

  /** @param {Answer} answer @returns {boolean} Whether Python changed the controls. */
  receive(answer) {
    const foreign = answer.sender !== this.sender;
    const adopted = foreign || answer.revision !== this.#revision;
    this.#revision = answer.revision;
    if (foreign) this.editing = answer.editing;
    if (adopted) {
      const { controls, focus, span, unit } = answer;
      Object.assign(this, structuredClone({ controls, focus, span, unit }));
    }
    // Python will still answer a request that crossed its own change, so it must be followed up.
    const again = foreign ? this.busy : this.#stale;
    window.clearTimeout(this.#timer);
    this.busy = false;
    this.#connected = true;
    if (again || this.#commands.length) this.request();
    else this.showState("idle", "");
    return adopted;
  }

  /** Those that are proposed on this edge. @param {string} key */
  findingsOn(key) {
    const findings = (this.editing && this.edits.findings) || [];
    return findings.filter((one) => one.key === key && !one.overruled);
  }

  /** @param {number} node */
  controlOf(node) {
    return this.controls.find((control) => control.node === node);
  }

  /** A request to a kernel that is gone fails in silence, but a message does not.
   * @param {string} verb
   */
  #wait(verb) {
    this.showState("waiting", verb);
    this.#timer = window.setTimeout(() => this.#wait(verb), PING_MS);
    this.post({});
  }
}
