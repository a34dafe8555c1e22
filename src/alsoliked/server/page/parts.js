// The pieces that views are made of. Text from the data only ever becomes a text node.

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export function encoded(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) =>
    [values].flat().map((value) => [name, value]));
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

export async function ask(route, parameters = {}) {
  const key = sessionStorage.getItem("key");
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(route + encoded(parameters), { headers });
  const body = await response.json();
  if (!response.ok) throw new Refusal(response.status, body.detail);
  return body;
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(3).filter((child) => child || child === 0));
  return node;
}

export const h = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const address = (view, parameters = {}) => `#/${view}${encoded(parameters)}`;
export const named = (record) => record.title || record.item || record.user;
export const count = (number) => number.toLocaleString("en");
export const things = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const people = (number) => `${count(number)} ${number === 1 ? "person" : "people"}`;
export const decimal = (score) => (score >= 100 ? count(Math.round(score)) : score.toPrecision(3));

export function link(record) {
  const href = "user" in record
    ? address("person", { id: record.user }) : address("item", { id: record.item });
  return h("a", { href }, named(record));
}

export const basket = {
  get items() { return JSON.parse(sessionStorage.getItem("basket") ?? "[]"); },
  set items(items) { sessionStorage.setItem("basket", JSON.stringify([...new Set(items)])); },
  toggle(item) {
    const items = this.items;
    this.items = items.includes(item) ? items.filter((each) => each !== item) : [...items, item];
    dispatchEvent(new Event("basketchange"));
  },
};

export function basketButton(record) {
  const button = h("button", { type: "button", class: "add", "aria-label": `In basket: ${named(record)}` });
  const show = () => {
    const inside = basket.items.includes(record.item);
    button.setAttribute("aria-pressed", inside);
    button.textContent = inside ? "\u2713 Basket" : "+ Basket";
  };
  button.addEventListener("click", () => { basket.toggle(record.item); show(); });
  show();
  return button;
}

export function list(rows, otherwise) {
  return rows.length ? h("ol", { class: "rows" }, rows) : h("p", { class: "empty" }, otherwise);
}

export function row(record, detail, figure) {
  return h("li", {},
    h("div", { class: "what" }, h("h3", {}, link(record)), detail),
    h("div", { class: "figure" }, figure),
    "item" in record && basketButton(record));
}

// One bar for everybody in either set: only the first, both, only the second.
export function overlap(first, shared, union) {
  const sizes = [first - shared, shared, union - first];
  let x = 0;
  const pieces = ["one", "both", "other"].map((kind, place) => {
    const width = 100 * sizes[place] / union;
    return svg("rect", { class: kind, x: (x += width) - width, width, height: 1 });
  });
  const label = `${sizes[1]} in common, ${sizes[0]} only the first, ${sizes[2]} only the second`;
  return svg("svg", {
    class: "bar", viewBox: "0 0 100 1", preserveAspectRatio: "none", role: "img", "aria-label": label,
  }, pieces);
}

export function share(value, most) {
  return svg("svg", { class: "bar", viewBox: "0 0 100 1", preserveAspectRatio: "none", "aria-hidden": true },
    svg("rect", { class: "both", width: 100 * value / (most || 1), height: 1 }));
}

export function key(first, second) {
  const entries = { one: `only ${first}`, both: "both", other: `only ${second}` };
  return h("p", { class: "key" }, Object.entries(entries).map(([kind, text]) => h("span", { class: kind }, text)));
}

export function arithmetic(...lines) {
  return h("details", {}, h("summary", {}, "Show the arithmetic"), lines.map((line) => h("p", {}, line)));
}

export function inCommon(record) {
  return `words in common: ${record.words.join(", ")}`;
}

function partName(reason) {
  if (reason.count) return "own history";
  return reason.words ? `the words of ${named(reason)}` : named(reason);
}

function ownHistory({ kind, count: events, last }) {
  // The count may be of several kinds of event, of which this is the strongest.
  const strongest = kind === "repeat" ? "" : ` (${kind})`;
  return `Own history${strongest}: ${things(events, "event")}${last ? `, last on ${last}` : ""}`;
}

export function pick(record, who) {
  if (record.score === null) return row(record, h("p", {}, h("span", { class: "tag" }, "Popular")));
  const own = record.because.find((reason) => reason.count);
  const others = record.because.filter((reason) => reason !== own);
  const areLikes = others.every((reason) => reason.kind === "like");
  const reasons = others.map((reason, place, all) => [
    place === 0 ? "" : place === all.length - 1 ? " and " : ", ",
    link(reason),
    !areLikes && ` (${reason.kind})`,
    reason.words && ` (${inCommon(reason)})`,
  ]);
  const parts = record.because.map((reason) => `${decimal(reason.score)} (${partName(reason)})`);
  if (record.rest) parts.push(`${decimal(record.rest)} (the rest)`);
  return row(record, [
    own && h("p", {}, ownHistory(own)),
    reasons.length > 0 && h("p", {}, areLikes ? `Because ${who} ` : "Because of ", reasons),
    arithmetic(`${parts.join(" + ")} = ${decimal(record.score)}`),
  ], h("b", {}, decimal(record.score)));
}

export function searchBox(label, value, submit) {
  const input = h("input", { type: "search", value, "aria-label": label, placeholder: label, maxlength: 200 });
  return h("form", { class: "inline", onsubmit(event) { event.preventDefault(); submit(input.value); } },
    input, h("button", {}, "Find"));
}
