// Lets any module ask for the page to be drawn again, without depending on the module that draws it.

let draw = () => {};

/** @param {() => void} drawPage */
export function onRedraw(drawPage) {
  draw = drawPage;
}

/** Draws the page from the present data. Call it when something has changed, and never while drawing. */
export function redraw() {
  draw();
}
