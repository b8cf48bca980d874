// Draws the shapes that Python sends. Drawing again changes only what differs, which spares the
// page most of its styling and layout at each move of a slider.

import { setAttributes, setText, svg } from "./dom.js";

/**
 * @typedef {[style: string, outline: string] |
 *   [style: string, text: string, x: number, y: number, anchor: string]} Shape
 * @typedef {[title: string, shapes: Shape[]]} Chart
 */

/** What each element shows. @type {WeakMap<Element, Shape>} */
const SHOWN = new WeakMap();

/** A style's words as class names that cannot collide with the page's. @param {string} style */
export function classes(style) {
  return style.replace(/\S+/g, "cda-$&");
}

/** Make these shapes the only children of an element.
 * @template {Element} E @param {E} parent @param {Shape[]} shapes
 */
export function draw(parent, shapes) {
  const elements = [...parent.children];
  for (const extra of elements.slice(shapes.length)) extra.remove();
  shapes.forEach((shape, index) => {
    const [style, content, x, y = 0, anchor = "start"] = shape;
    const old = elements.at(index);
    const before = old && SHOWN.get(old);
    const alike = old && before?.length === shape.length;
    if (alike && before.every((part, at) => part === shape[at])) return;
    const element = alike ? old : svg(x === undefined ? "path" : "text");
    if (x === undefined) setAttributes(element, { class: classes(style), d: content });
    else {
      setAttributes(element, { class: classes(style), x, y, "text-anchor": anchor });
      setText(element, content);
    }
    SHOWN.set(element, shape);
    if (!old) parent.append(element);
    else if (!alike) old.replaceWith(element);
  });
  return parent;
}

/** A sample of a style, 18 by 12. @param {string} style @returns {Shape} */
export function legendKey(style) {
  return [style, style === "model" ? "M0 6L18 6" : "M1 1L17 1L17 11L1 11Z"];
}
