// Elements and shapes. Text is only ever set as text, never as markup.

/**
 * @typedef {[string, string] | [string, string, number, number, string]} Shape
 * @typedef {[title: string, shapes: Shape[]]} Chart
 * @typedef {Record<string, string | number | boolean | null | ((event: any) => void)>} Attributes
 */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes Functions become listeners; false and null are left out.
 * @param {(Node | string)[]} children
 */
function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value !== null) element.setAttribute(name, String(value));
  }
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return dress(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} text
 * @param {() => void} click
 * @param {Attributes} attributes
 */
export function button(text, click, attributes = {}) {
  return html("button", { type: "button", click, ...attributes }, text);
}

/** For a button that gives way to another once pressed, which a double click would press too.
 * @param {string} text
 * @param {() => void} click
 * @param {Attributes} attributes
 */
export function singleButton(text, click, attributes = {}) {
  return button(text, click, {
    click: (event) => event.detail > 1 || click(),
    keydown: (event) => event.repeat && event.key === "Enter" && event.preventDefault(),
    ...attributes,
  });
}

/** @param {string} label */
export function named(label) {
  return { "aria-label": label, title: label };
}

/** A style's words as class names that cannot collide with the page's. @param {string} style */
export function classes(style) {
  return style.replace(/\S+/g, "cda-$&");
}

/** @param {Shape[]} shapes */
export function drawn(shapes) {
  return shapes.map(([style, content, x, y, anchor]) =>
    x === undefined
      ? svg("path", { class: classes(style), d: content })
      : svg(
          "text",
          { class: classes(style), x, y: y ?? 0, "text-anchor": anchor ?? null },
          content,
        ),
  );
}

/** As `replaceChildren`, but it changes only what differs, and so spares the page most of its
 * styling and layout. The new children must have no listeners.
 * @param {Node} parent @param {Node[]} children
 */
export function patch(parent, children) {
  const old = [...parent.childNodes];
  for (const extra of old.slice(children.length)) extra.remove();
  children.forEach((wanted, index) => {
    const node = old.at(index);
    if (!node) parent.appendChild(wanted);
    else if (node.isEqualNode(wanted)) return;
    else if (node.nodeName !== wanted.nodeName) node.replaceWith(wanted);
    else if (node instanceof Element && wanted instanceof Element) {
      for (const name of node.getAttributeNames())
        if (!wanted.hasAttribute(name)) node.removeAttribute(name);
      for (const { name, value } of wanted.attributes)
        if (node.getAttribute(name) !== value) node.setAttribute(name, value);
      patch(node, [...wanted.childNodes]);
    } else node.nodeValue = wanted.nodeValue;
  });
}

/** A sample of a style, 18 by 12. @param {string} style */
export function legendKey(style) {
  return drawn([[style, style === "model" ? "M0 6L18 6" : "M1 1L17 1L17 11L1 11Z"]])[0];
}

/** Leaves equal text alone, which keeps selections and quiets screen readers.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) patch(element, text ? [new Text(text)] : []);
}
