// Tells a drag from a click, and follows it.

const DRAG_PIXELS = 5;

/**
 * @typedef {(event: PointerEvent) => void} Listener
 * @param {PointerEvent} start
 * @param {Element} surface Captures the pointer, so that the drag does not end as a click on a card.
 * @param {{begins?: (event: PointerEvent) => boolean, begin?: Listener, move?: Listener,
 *   end?: Listener}} steps `begins` can hold the drag back.
 */
export function followDrag(start, surface, { begins = () => true, begin, move, end }) {
  if (start.button !== 0) return;
  const holding = new AbortController();
  let dragged = false;
  /** @type {Listener} */
  const follow = (event) => {
    if (!dragged) {
      const distance = Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY);
      if (distance < DRAG_PIXELS || !begins(event)) return;
      dragged = true;
      surface.setPointerCapture(event.pointerId);
      begin?.(event);
    }
    move?.(event);
  };
  /** @type {Listener} */
  const release = (event) => {
    holding.abort();
    if (dragged) end?.(event);
  };
  window.addEventListener("pointermove", follow, { signal: holding.signal });
  window.addEventListener("pointerup", release, { signal: holding.signal });
  window.addEventListener("pointercancel", release, { signal: holding.signal });
}
