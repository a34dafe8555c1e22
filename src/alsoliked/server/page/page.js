// Shows the view that the address names.

import { address, basket } from "./parts.js";
import { problem, views } from "./views.js";

const main = document.querySelector("main");
const form = document.querySelector("#search");
let latest = 0;

function place() {
  const [, name = "", query = ""] = location.hash.match(/^#\/([^?]*)\??(.*)$/) ?? [];
  return [views.has(name) ? name : "", new URLSearchParams(query)];
}

function showBasketSize() {
  const size = basket.items.length;
  document.querySelector("#basket").textContent = size ? `Basket (${size})` : "Basket";
}

async function show(moveFocus) {
  const turn = ++latest;
  const [name, parameters] = place();
  main.setAttribute("aria-busy", "true");
  const [title, ...content] = await views.get(name)(parameters).catch((error) => problem(error, () => show(true)));
  if (turn !== latest) return; // A newer view was asked for meanwhile.
  main.replaceChildren(...content.filter(Boolean));
  main.removeAttribute("aria-busy");
  document.title = `${title} \u00b7 alsoliked`;
  document.querySelector("#status").textContent = title;
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.hash === address(name) ? "page" : "false");
  }
  if (document.activeElement !== form.q) form.q.value = name === "search" ? parameters.get("q") ?? "" : "";
  showBasketSize();
  if (moveFocus) main.focus({ preventScroll: true });
}

function search(moveFocus) {
  history[place()[0] === "search" ? "replaceState" : "pushState"](null, "", address("search", { q: form.q.value }));
  show(moveFocus);
}

form.addEventListener("input", () => search(false));
form.addEventListener("submit", (event) => { event.preventDefault(); search(true); });
addEventListener("hashchange", () => { scrollTo(0, 0); main.focus({ preventScroll: true }); show(true); });
addEventListener("basketchange", () => {
  showBasketSize();
  if (place()[0] !== "basket") return;
  history.replaceState(null, "", address("basket", { item: basket.items }));
  show(true);
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input")) return;
  event.preventDefault();
  form.q.focus();
});
show(false);
