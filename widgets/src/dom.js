// Elements. Text is only ever set as text, never as markup.

/**
 * @typedef {Record<string, string | number | boolean | null | ((event: any) => void)>} Attributes
 */

/** Leaves alone what is already so, since even that write would cost styling or layout.
 * @param {Element} element
 * @param {Attributes} attributes Functions become listeners; false and null remove an attribute.
 */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === false || value === null) element.removeAttribute(name);
    else if (element.getAttribute(name) !== String(value))
      element.setAttribute(name, String(value));
  }
}

/** @param {Element} element @param {unknown} shown */
export function setShown(element, shown) {
  element.toggleAttribute("hidden", !shown);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function dress(element, attributes, children) {
  setAttributes(element, attributes);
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

/** One child for each item. Children outlive redrawing, and are made only as the list grows.
 * @template Item
 * @param {Element} parent
 * @param {Item[]} items
 * @param {() => Element} make
 * @param {(child: Element, item: Item) => void} show
 */
export function setChildren(parent, items, make, show) {
  while (parent.children.length > items.length) parent.lastElementChild?.remove();
  items.forEach((item, index) => show(parent.children[index] ?? parent.appendChild(make()), item));
}

/** Leaves equal text alone, which keeps selections and quiets screen readers.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent === text) return;
  if (text && element.firstChild instanceof Text) element.firstChild.data = text;
  else element.textContent = text;
}
