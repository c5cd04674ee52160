// The parts that the views are built from. Strings only ever become text nodes and attribute values.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child !== null && child !== undefined && child !== false) element.append(child);
  }
  return element;
}

/** `tag` may have classes after it, as in `td.number`. */
function html(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = fill(document.createElement(name), attributes, children);
  element.classList.add(...classes);
  return element;
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const byId = (id) => document.getElementById(id);
const GROUPED = new Intl.NumberFormat("en");
const count = (number) => GROUPED.format(number);
const plural = (number, noun, nouns = `${noun}s`) => `${count(number)} ${number === 1 ? noun : nouns}`;
const percent = (part, whole, digits = 0) => `${((100 * part) / Math.max(whole, 1)).toFixed(digits)}%`;

const card = (title, ...children) => html("div.card", {}, html("h2", {}, title), children);
const hint = (...children) => html("p.hint", {}, children);
const swatch = (colour) => html("i.swatch", { style: { background: colour } });
const chip = ({ label, colour, about }) => html("span.chip", { title: about ?? null }, swatch(colour), label);
const legend = (kinds) => html("div.legend", {}, kinds.map(chip));

/** A heading that starts with `>` is for a column of numbers. */
function table(headings, rows) {
  const heading = (text) => (text.startsWith(">") ? html("th.number", {}, text.slice(1)) : html("th", {}, text));
  const head = headings.length > 0 && html("thead", {}, html("tr", {}, headings.map(heading)));
  return html("table", {}, head, html("tbody", {}, rows));
}

/** A bar in which each of `kinds` has its amount, out of `whole`. */
function bar(kinds, amounts, whole) {
  const part = ({ label, colour }, index) =>
    amounts[index] > 0 &&
    html("i", {
      title: `${label}: ${count(amounts[index])}`,
      style: { width: percent(amounts[index], whole, 2), background: colour },
    });
  return html("div.bar", {}, kinds.map(part));
}

/** A cell for each thread of a warp, with thread 0 on the left. */
function mask(bits, executing = bits) {
  const threads = Math.min(32, product(data.block));
  const cell = (thread) => html((executing >>> thread) & 1 ? "i.on" : (bits >>> thread) & 1 ? "i.guarded" : "i");
  const text = range(threads).map((thread) => (bits >>> thread) & 1).join("");
  return html(threads <= 8 ? "span.mask.few" : "span.mask", { title: text, role: "img", "aria-label": text }, range(threads).map(cell));
}

const instruction = (pc) => html("code", {}, html("span.pc", {}, pc), assembly(pc));

function showTip(event, ...children) {
  const tip = byId("tip");
  tip.hidden = children.length === 0;
  tip.replaceChildren(...children.map((line) => html("div", {}, line)));
  tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 8)}px`;
}

const shorten = (text, characters) => (text.length > characters ? `${text.slice(0, characters - 1)}…` : text);
