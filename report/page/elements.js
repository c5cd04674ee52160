// The parts that the views are built from. Strings only ever become text nodes and attribute values.

/**
 * @template {HTMLElement | SVGElement} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {T}
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    else if (value !== null && value !== false) element.setAttribute(name, String(value));
  }
  for (const child of children) {
    if (Array.isArray(child)) fill(element, {}, child);
    else if (child instanceof Node) element.append(child);
    else if (child !== null && child !== undefined && child !== false) element.append(String(child));
  }
  return element;
}

/**
 * `tag` may have classes after it, as in `td.number`.
 * @param {string} tag @param {Attributes} attributes @param {...Child} children
 */
function html(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = fill(document.createElement(name), attributes, children);
  element.classList.add(...classes);
  return element;
}

/** @param {string} tag @param {Attributes} attributes @param {...Child} children */
function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
const byId = (id) => document.getElementById(id);

/**
 * An input or a select.
 * @param {string} id
 */
const control = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * Every element within `parent` that `selector` matches.
 * @param {ParentNode} parent @param {string} selector
 */
const select = (parent, selector) => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);

const GROUPED = new Intl.NumberFormat("en");
/** @param {number} number */
const count = (number) => GROUPED.format(number);
/** @param {number} number @param {string} noun */
const plural = (number, noun, nouns = `${noun}s`) => `${count(number)} ${number === 1 ? noun : nouns}`;
/** @param {number} part @param {number} whole */
const percent = (part, whole, digits = 0) => `${((100 * part) / Math.max(whole, 1)).toFixed(digits)}%`;

/**
 * As a percentage with two significant digits, so that a small part is not 0%.
 * @param {number} part @param {number} whole
 */
const share = (part, whole) => `${Number(((100 * part) / Math.max(whole, 1)).toPrecision(2))}%`;

/** @param {string} title @param {...Child} children */
const card = (title, ...children) => html("div.card", {}, html("h2", {}, title), children);
/** @param {...Child} children */
const hint = (...children) => html("p.hint", {}, children);
/** @param {string} colour */
const swatch = (colour) => html("i.swatch", { style: { background: colour } });
/** @param {Kind} kind */
const chip = ({ label, colour, about }) => html("span.chip", { title: about ?? null }, swatch(colour), label);
/** @param {Kind[]} kinds */
const legend = (kinds) => html("div.legend", {}, kinds.map(chip));

/**
 * A heading that starts with `>` is for a column of numbers.
 * @param {string[]} headings @param {Child} rows
 */
function table(headings, rows) {
  /** @param {string} text */
  const heading = (text) => (text.startsWith(">") ? html("th.number", {}, text.slice(1)) : html("th", {}, text));
  const head = headings.length > 0 && html("thead", {}, html("tr", {}, headings.map(heading)));
  return html("table", {}, head, html("tbody", {}, rows));
}

/**
 * A bar in which each of `kinds` has its amount, out of `whole`.
 * @param {Kind[]} kinds @param {number[]} amounts @param {number} whole
 */
function bar(kinds, amounts, whole) {
  const parts = kinds.map(({ label, colour }, at) =>
    amounts[at] > 0 &&
    html("i", { title: `${label}: ${count(amounts[at])}`, style: { width: percent(amounts[at], whole, 2), background: colour } }));
  return html("div.bar", {}, parts);
}

/**
 * A cell for each thread of a warp, with thread 0 on the left.
 * @param {number} bits
 */
function mask(bits, executing = bits) {
  const threads = Math.min(32, product(data.block));
  /** @param {number} thread */
  const cell = (thread) => html((executing >>> thread) & 1 ? "i.on" : (bits >>> thread) & 1 ? "i.guarded" : "i");
  const text = range(threads).map((thread) => (bits >>> thread) & 1).join("");
  return html(threads <= 8 ? "span.mask.few" : "span.mask", { title: text, role: "img", "aria-label": text }, range(threads).map(cell));
}

/** @param {number} pc */
const instruction = (pc) => html("code", {}, html("span.pc", {}, pc), assembly(pc));

/** @param {MouseEvent} event @param {...Child} children */
function showTip(event, ...children) {
  const tip = byId("tip");
  tip.hidden = children.length === 0;
  tip.replaceChildren(...children.map((line) => html("div", {}, line)));
  tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 8)}px`;
}

/** @param {string} text @param {number} characters */
const shorten = (text, characters) => (text.length > characters ? `${text.slice(0, characters - 1)}…` : text);
