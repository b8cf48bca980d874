// Buttons, menus and sliders that know nothing of the explorer.

import { button, html, setAttributes, setShown } from "./dom.js";

/**
 * @typedef {{min: number, max: number, step: number, date?: boolean, clock?: boolean,
 *   unit?: string, observed?: number[]}} Range
 */

const DAY_MS = 86_400_000;

/** Buttons of which one is pressed.
 * @param {string} label @param {string[]} options @param {number} chosen
 * @param {(index: number) => void} pick
 */
export function choice(label, options, chosen, pick) {
  const group = html("div", { class: "cda-choice", role: "group", "aria-label": label });
  options.forEach((option, index) => {
    const click = () => {
      press(group, index);
      pick(index);
    };
    group.append(button(option, click, { title: option }));
  });
  press(group, chosen);
  return group;
}

/** @param {Element} group From `choice`. @param {number} index */
export function press(group, index) {
  [...group.children].forEach((one, at) =>
    setAttributes(one, { "aria-pressed": String(at === index) }),
  );
}

/** @param {string} label @param {string[]} options @param {number} chosen
 * @param {(index: number) => void} pick
 */
export function menu(label, options, chosen, pick) {
  const select = html(
    "select",
    { "aria-label": label },
    ...options.map((text) => html("option", {}, text)),
  );
  select.selectedIndex = chosen;
  select.addEventListener("change", () => pick(select.selectedIndex));
  return select;
}

/** @param {HTMLSelectElement} select From `menu`. @param {number} index */
export function choose(select, index) {
  if (select.selectedIndex !== index) select.selectedIndex = index;
}

/** A slider with a box for typing, which may go beyond the slider's ends.
 * @param {string} label @param {string} shown @param {Range} range @param {number} value
 * @param {(value: number) => void} set
 */
export function slider(label, shown, { min, max, step, date, clock, unit, observed }, value, set) {
  const track = html("input", { type: "range", min, max, step, "aria-label": label });
  const type = !date ? "number" : clock ? "datetime-local" : "date";
  const box = html("input", { type, step: date ? null : "any", "aria-label": `${label}, typed` });
  const flag = html("span", { class: "cda-flag", title: "Outside the data" }, "!");
  /** @param {number} now */
  const written = (now) =>
    date
      ? new Date(Math.round((now * DAY_MS) / 1000) * 1000).toISOString().slice(0, clock ? 16 : 10)
      : String(Number(now.toPrecision(12)));
  // The box holds any step of the slider, so that it need not grow in the middle of a drag.
  let digits = Math.max(...[min, min + step, max - step, max].map((end) => written(end).length));
  /** @param {number} now */
  const show = (now, typed = false) => {
    value = now;
    if (!typed) box.value = written(now);
    digits = Math.max(digits, box.value.length);
    box.style.setProperty("--cda-digits", String(digits));
    track.setAttribute("aria-valuetext", box.value);
    setShown(flag, observed && (now < observed[0] - step / 1e6 || now > observed[1] + step / 1e6));
  };
  track.valueAsNumber = value;
  show(value);
  // The track is solid where the data are, and hatched beyond.
  (observed ?? [min, max]).forEach((end, side) => {
    const share = Math.max(0, Math.min(1, (end - min) / (max - min)));
    track.style.setProperty(side ? "--cda-to" : "--cda-from", `${100 * share}%`);
  });
  track.addEventListener("input", () => {
    set(track.valueAsNumber); // first, so that the kernel starts at once
    show(track.valueAsNumber);
  });
  box.addEventListener("change", () => {
    const typed = box.valueAsNumber / (date ? DAY_MS : 1);
    if (!Number.isFinite(typed)) return;
    track.valueAsNumber = typed;
    show(typed, true);
    set(typed);
  });
  // A box that is left blank must not hide the value that still applies.
  box.addEventListener("blur", () => Number.isFinite(box.valueAsNumber) || show(value));
  const before = shown ? [html("span", { class: "cda-lead", title: shown }, shown)] : [];
  const after = unit && !date ? [html("span", {}, unit)] : [];
  return html("div", { class: "cda-slider" }, ...before, track, box, ...after, flag);
}
