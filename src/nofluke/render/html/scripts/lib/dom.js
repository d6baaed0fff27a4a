// A component is a function that describes elements with `h`. `patch` then changes only what differs from the
// last description, so a page can be drawn again at any moment without disturbing its reader's typing, focus
// or scrolling. Elements are built node by node, and never from markup, so whatever an output holds stays text.

const SVG_TAGS = new Set(["svg", "polyline", "polygon"]);
const NOT_ATTRIBUTES = new Set(["key", "created", "drawn"]);

/** @typedef {{ described: VNode | string, node: Node }} Drawn */

/** The children that were last drawn in each element, by key. @type {WeakMap<Element, Map<string, Drawn>>} */
const drawnChildren = new WeakMap();

/**
 * Describes an element: `h("p.muted", { title: "…" }, child, …)`. The attributes are optional.
 * @param {string} selector a tag and its classes. Without a tag, it is a div
 * @param {(Attributes | Child)[]} parts
 * @returns {VNode}
 */
export function h(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  const first = /** @type {Attributes | undefined} */ (parts[0]);
  const hasAttributes = first?.constructor === Object && !Object.hasOwn(first, "tag");
  /** @type {Attributes} */
  const attributes = hasAttributes ? { ...first } : {};
  attributes.class = [...classes, attributes.class].filter(Boolean).join(" ") || null;
  const children = /** @type {Child[]} */ (hasAttributes ? parts.slice(1) : parts);
  return { tag: tag || "div", attributes, children };
}

/**
 * Makes an element's content match a description.
 * @param {Element} root
 * @param {Child} content
 */
export function patch(root, content) {
  /** @type {(() => void)[]} */
  const hooks = [];
  patchChildren(root, [content], hooks);
  for (const hook of hooks) hook();
}

/**
 * Each child after its key. That is its place in the nested arrays, unless it has one of its own, so a list
 * that grows does not move what comes after it.
 * @param {Child[]} children
 * @param {string} path
 * @returns {[string, VNode | string][]}
 */
function keyed(children, path = "") {
  return children.flatMap((child, position) => {
    if (!child) return [];
    if (Array.isArray(child)) return keyed(child, `${path}${position}.`);
    if (typeof child === "string") return [[`${path}${position}`, child]];
    const { key } = child.attributes;
    return [[`${path}${key === undefined ? position : `#${key}`}:${child.tag}`, child]];
  });
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 * @param {(() => void)[]} hooks
 */
function patchChildren(parent, children, hooks) {
  const before = drawnChildren.get(parent) ?? new Map();
  /** @type {Map<string, Drawn>} */
  const after = new Map();
  for (const [key, described] of keyed(children)) {
    after.set(key, { described, node: patchNode(before.get(key), described, hooks) });
  }
  // Old nodes go first, since moving a node past them would take the focus from it.
  for (const [key, { node }] of before) {
    if (!after.has(key)) parent.removeChild(node);
  }
  let next = parent.firstChild;
  for (const { node } of after.values()) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
  drawnChildren.set(parent, after);
}

/**
 * @param {Drawn | undefined} old
 * @param {VNode | string} described
 * @param {(() => void)[]} hooks
 * @returns {Node}
 */
function patchNode(old, described, hooks) {
  if (typeof described === "string") {
    if (!old) return document.createTextNode(described);
    if (old.described !== described) old.node.nodeValue = described;
    return old.node;
  }
  const element = /** @type {HTMLElement} */ (old?.node ?? createElement(described.tag));
  const oldAttributes = old ? /** @type {VNode} */ (old.described).attributes : {};
  patchChildren(element, described.children, hooks); // before a select's value, which needs its options
  for (const name of Object.keys({ ...oldAttributes, ...described.attributes })) {
    const value = described.attributes[name];
    if (value !== oldAttributes[name] && !NOT_ATTRIBUTES.has(name)) setAttribute(element, name, value);
  }
  const { created, drawn } = described.attributes;
  if (created && !old) hooks.push(() => created(element));
  if (drawn) hooks.push(() => drawn(element));
  return element;
}

/** @param {string} tag */
function createElement(tag) {
  if (SVG_TAGS.has(tag)) return document.createElementNS("http://www.w3.org/2000/svg", tag);
  return document.createElement(tag);
}

/**
 * @param {HTMLElement} element
 * @param {string} name
 * @param {unknown} value
 */
function setAttribute(element, name, value) {
  if (name === "style") {
    // The page's policy forbids the attribute `style`, and allows this.
    for (const [variable, given] of Object.entries(value ?? {})) element.style.setProperty(variable, given);
  } else if (name.startsWith("on") || name === "checked") {
    Object.assign(element, { [name]: value });
  } else if (name === "value") {
    Object.assign(element, { value: value ?? "" });
  } else if (value === null || value === undefined || value === false) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, value === true ? "" : String(value));
  }
}
