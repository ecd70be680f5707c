// Describes elements as values, and brings the document in line with them by changing only what differs. So a
// selection, the focus and a scroll position survive each update. Strings become text nodes, and never markup.

/**
 * @typedef {{tag: string, props: Record<string, any>, children: (Markup | string)[]}} Markup
 * @typedef {Markup | string | number | false | null | undefined} Child
 * @typedef {Child | any[]} Children one child, or lists of them to any depth
 */

const SVG = "http://www.w3.org/2000/svg";

/** @type {WeakMap<Node, Markup>} */
const lastMarkup = new WeakMap();

/**
 * Describes an element. Children that are false, null, undefined or empty are left out.
 *
 * @param {string} tag
 * @param {Record<string, any>} props attributes, and also `style` as an object of CSS properties, handlers such as
 *     `onclick`, `value` for a form control, and `key`, which identifies a row among its siblings
 * @param {...Children} children
 * @returns {Markup}
 */
export function h(tag, props = {}, ...children) {
  return { tag, props, children: flatten(children) };
}

/**
 * Makes the children of an element what the markup describes.
 *
 * @param {Element} parent
 * @param {...Children} children
 */
export function render(parent, ...children) {
  updateChildren(parent, flatten(children));
}

/**
 * @param {Children} children
 * @returns {(Markup | string)[]}
 */
function flatten(children) {
  if (Array.isArray(children)) return children.flatMap(flatten);
  if (typeof children === "number") return [String(children)];
  return children ? [children] : [];
}

/**
 * A child takes over the first node of the same identity.
 *
 * @param {Markup | string | undefined} child
 */
function identity(child) {
  if (typeof child !== "object") return "text";
  return `<${child.tag}> ${child.props.key ?? child.props.id ?? ""}`;
}

/**
 * @param {Element} parent
 * @param {(Markup | string)[]} children
 */
function updateChildren(parent, children) {
  const unused = Map.groupBy([...parent.childNodes], (node) =>
    node instanceof Text || lastMarkup.has(node) ? identity(lastMarkup.get(node)) : "foreign");
  const nodes = children.map((child) => {
    const node = unused.get(identity(child))?.shift() ?? create(parent, child);
    if (typeof child === "string") updateText(/** @type {Text} */ (node), child);
    else updateElement(/** @type {HTMLElement} */ (node), child);
    return node;
  });
  [...unused.values()].flat().forEach((node) => node.remove());
  if (nodes.some((node, index) => parent.childNodes[index] !== node)) arrange(parent, nodes);
}

/**
 * @param {Element} parent
 * @param {Markup | string} child
 * @returns {ChildNode}
 */
function create(parent, child) {
  if (typeof child === "string") return new Text(child);
  return child.tag === "svg" || parent.namespaceURI === SVG
    ? document.createElementNS(SVG, child.tag)
    : document.createElement(child.tag);
}

/**
 * Puts the nodes in order. Moving a node ends its selection and focus, so the others move around such a node.
 *
 * @param {Element} parent
 * @param {ChildNode[]} nodes
 */
function arrange(parent, nodes) {
  const selection = getSelection();
  const selected = selection?.isCollapsed ? null : (selection?.anchorNode ?? null);
  const fixed = nodes.find((node) => node.contains(selected)) ?? nodes.find((node) => node.contains(document.activeElement));
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next || node === fixed) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * Replaces only the part that differs, so that a selected message stays selected when a number in it changes.
 *
 * @param {Text} node
 * @param {string} text
 */
function updateText(node, text) {
  const old = node.data;
  if (old === text) return;
  const shorter = Math.min(old.length, text.length);
  let head = 0;
  while (head < shorter && old[head] === text[head]) head++;
  let tail = 0;
  while (tail < shorter - head && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  node.replaceData(head, old.length - head - tail, text.slice(head, text.length - tail));
}

/**
 * @param {HTMLElement} element
 * @param {Markup} markup
 */
function updateElement(element, markup) {
  const { style: oldStyle = {}, ...old } = lastMarkup.get(element)?.props ?? {};
  const { style = {}, ...props } = markup.props;
  lastMarkup.set(element, markup);
  // The options of a select must exist before its value is set.
  updateChildren(element, markup.children);
  for (const name of Object.keys({ ...oldStyle, ...style })) {
    if (style[name] !== oldStyle[name]) element.style.setProperty(name, style[name] ?? null);
  }
  for (const name of Object.keys({ ...old, ...props })) {
    if (name !== "key" && props[name] !== old[name]) setProp(element, name, props[name]);
  }
}

/**
 * @param {HTMLElement} element
 * @param {string} name
 * @param {any} value
 */
function setProp(element, name, value) {
  if (name.startsWith("on") || (name === "value" && element.matches("input, select"))) {
    Object.assign(element, { [name]: value });
  } else if (value === undefined || value === null || value === false) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, value === true ? "" : value);
  }
}
