// Each view takes its address's parameters and gives a title and its content.

import {
  address, arithmetic, ask, basket, basketButton, count, decimal, h, inCommon, key, link, list,
  named, overlap, people, pick, row, searchBox, share, things,
} from "./parts.js";

const intro = (kind, title, ...lines) =>
  h("div", { class: "intro" }, h("p", { class: "kind" }, kind), h("h1", {}, title), lines);
const section = (title, ...content) => h("section", {}, h("h2", {}, title), content);
// Similarities count dislikes and views too, so counts are of likes only where there is nothing else.
const allLikes = (info) => Object.keys(info.pairs).every((kind) => kind === "like");
const audience = (size, info) => `${allLikes(info) ? "Liked by" : "In the histories of"} ${people(size)}`;
const matches = (records, info) => list(
  records.map((record) => row(record, h("p", {}, audience(record.users, info)))), "No title or id holds those words.");

function sums(record, size, settings, kind) {
  const other = record.union + record.shared - size;
  const jaccard = ["jaccard", "learned"].includes(settings.similarity);
  const below = settings.shrinkage ? `(${record.union} + ${settings.shrinkage} shrinkage)` : record.union;
  return arithmetic(
    `${size} + ${other} \u2212 ${record.shared} in common = ${record.union} ${kind} in all`,
    jaccard ? `${record.shared} \u00f7 ${below} = ${decimal(record.score)}`
      : `The model's similarity, ${settings.similarity}, gives ${decimal(record.score)}`);
}

async function popular(parameters) {
  const recent = parameters.get("recent") !== "false";
  const [{ results }, info] = await Promise.all([ask("popular", { n: 20, recent }), ask("info")]);
  const choice = (text, value) =>
    h("a", { href: address("", { recent: value }), "aria-current": recent === value }, text);
  const rows = results.map((record) =>
    row(record, null, [h("b", {}, people(record.score)), share(record.score, results[0].score)]));
  return ["Popular", intro("Best sellers", "Popular items",
    h("p", {}, "What a newcomer is shown. Open an item to see what its fans also liked."),
    "time" in info.columns && h("p", { class: "choice" }, choice("Lately", true), choice("All time", false))),
  list(rows, "Nobody has liked anything yet.")];
}

async function search(parameters) {
  const q = parameters.get("q") ?? "";
  const [{ results }, info] = await Promise.all([ask("search", { q, n: 30 }), ask("info")]);
  return ["Search", intro("Search", q ? `\u201c${q}\u201d` : "All items"),
    matches(results, info)];
}

async function item(parameters) {
  const id = parameters.get("id") ?? "";
  const [itself, similar, info] = await Promise.all([
    ask("compare-items", { a: id, b: id }), ask("similar-items", { item: id }), ask("info")]);
  const [own] = itself.results;
  const did = allLikes(info) ? "liked" : "came across";
  const rows = similar.results.filter((record) => !record.words).map((record) => row(record, [
    h("p", {}, `${count(record.shared)} of ${people(record.union)} ${did} both`),
    sums(record, own.shared, { ...info.settings, ...info.settings.related }, "people"),
  ], [h("b", {}, decimal(record.score)), overlap(own.shared, record.shared, record.union)]));
  const byWords = similar.results.filter((record) => record.words).map((record) =>
    row(record, h("p", {}, inCommon(record)), h("b", {}, decimal(record.score))));
  return [named(own),
    intro(`Item ${own.item}`, named(own), h("p", {}, `${audience(own.shared, info)} `, basketButton(own))),
    section(`People who ${did} this also ${did}`, key("this item", "the other"),
      list(rows, "Nobody links this item to another yet.")),
    byWords.length > 0 && section("Described alike", list(byWords))];
}

async function findPeople(parameters) {
  const q = parameters.get("q") ?? "";
  const { results } = await ask("users", { q, n: 20 });
  const rows = results.map((record) => row(record, null, h("b", {}, things(record.likes, "like"),
    record.items > record.likes && ` of ${things(record.items, "item")}`)));
  const exact = q && !results.some((record) => record.user === q);
  return ["People", intro("People", q ? `\u201c${q}\u201d` : "The most active people",
    searchBox("A person's id", q, (text) => { location.hash = address("people", { q: text }); })),
  list(rows, "No id holds that text."),
  exact && h("p", {}, "Or see the picks for ", link({ user: q }), ".")];
}

async function person(parameters) {
  const user = parameters.get("id") ?? "";
  const unknown = (error) => { if (error.status === 404) return { results: [] }; throw error; };
  const [picks, similar, itself, info] = await Promise.all([
    ask("recommend", { user }), ask("similar-users", { user, n: 8 }).catch(unknown),
    ask("compare-users", { a: user, b: user }).catch(unknown), ask("info")]);
  const size = itself.results[0]?.shared ?? 0;
  const rows = similar.results.map((record) => row(record, [
    h("p", {}, `${count(record.shared)} of ${count(record.union)} items in common`),
    sums(record, size, info.settings, "items"),
  ], [h("b", {}, decimal(record.score)), overlap(size, record.shared, record.union)]));
  return [user,
    intro("Person", user, h("p", {}, size ? `${things(size, allLikes(info) ? "like" : "item")} so far.` : "A newcomer, who gets popular items.")),
    h("div", { class: "columns" },
      section("Picks", list(picks.results.map((record) => pick(record, "they liked")), "Nothing is left to suggest.")),
      section("Similar people", list(rows, "Nobody shares an item with this person yet.")))];
}

async function guestBasket(parameters) {
  if (parameters.has("item")) basket.items = parameters.getAll("item");
  const items = basket.items;
  const q = parameters.get("q");
  history.replaceState(null, "", address("basket", { item: items, q: q ?? [] }));
  const [picks, known, found, info] = await Promise.all([
    ask("recommend", { basket: items.length ? items : "" }),
    items.length ? ask("search", { q: "", only: items, n: items.length }) : { results: [] },
    q ? ask("search", { q, n: 5 }) : null, ask("info")]);
  const titles = new Map(known.results.map((record) => [record.item, record]));
  const held = items.map((id) => row(titles.get(id) ?? { item: id }));
  return ["Basket",
    intro("A guest", "Basket", h("p", {}, "The picks change as you add to it. Nothing here is recorded.")),
    h("div", { class: "columns basket" },
      section("In the basket", list(held, "Empty so far."),
        searchBox("Add by title", q ?? "", (text) => { location.hash = address("basket", { item: items, q: text }); }),
        found && matches(found.results, info)),
      section("Picks", list(picks.results.map((record) => pick(record, "the basket holds")), "Nothing is left to suggest.")))];
}

async function data() {
  const info = await ask("info");
  const facts = (entries) => h("dl", {}, entries.map(([name, value]) =>
    [h("dt", {}, name.replaceAll("_", " ")), h("dd", {}, `${value ?? "none"}`)]));
  const { parameters, kinds, related, ...settings } = info.settings;
  const ofRelated = Object.entries(related ?? {}).map(([name, value]) => [`related ${name}`, value]);
  const dropped = Object.entries(info.dropped_because).map(([why, rows]) => [`dropped: ${why}`, count(rows)]);
  const columns = Object.entries(info.columns).map(([role, name]) => [`${role} column`, name]);
  const pairs = allLikes(info) ? [] : Object.entries(info.pairs).map(([kind, size]) => [`pairs: ${kind}`, count(size)]);
  return ["Data", intro("Summary", "The data"),
    h("div", { class: "tiles" }, ["users", "items", "likes", "rows"].map((name) =>
      h("p", {}, h("b", {}, count(info[name])), name === "likes" && !allLikes(info) ? "pairs" : name))),
    h("div", { class: "columns" },
      section("What was read", facts([...columns, ...dropped, ...pairs, ["dislikes", info.dislikes]])),
      section("Settings", facts([...Object.entries({ ...settings, ...parameters, ...kinds }), ...ofRelated])))];
}

export const views = new Map(Object.entries({
  "": popular, search, item, people: findPeople, person, basket: guestBasket, data,
}));

export function problem(error, retry) {
  if (error.status !== 401) {
    const detail = error.status ? error.message : "The service did not answer.";
    return ["Not found", intro("Sorry", "That could not be shown", h("p", { role: "alert" }, detail))];
  }
  const wrong = sessionStorage.getItem("key") !== null;
  const input = h("input", { type: "password", "aria-label": "Key", autocomplete: "off", required: true, pattern: "[ -~]+" });
  const onsubmit = (event) => { event.preventDefault(); sessionStorage.setItem("key", input.value); retry(); };
  return ["Key", intro("Locked", "This service needs its key",
    h("p", { role: "alert" }, wrong ? "That key was not right." : "It is kept until you close this tab."),
    h("form", { class: "inline", onsubmit }, input, h("button", {}, "Unlock")))];
}
