// Keeps a page up to date: it fetches its own address again, and swaps the parts
// marked data-live. Nothing here is needed to use the console.
"use strict";

const served = new Map(); // each part as the server last gave it, by id
const remember = (root) => root.querySelectorAll("[data-live], [data-live=keyed] > [id]").forEach((part) => served.set(part.id, part.outerHTML));

// A part that someone is reading closely, or typing in, is left as it is.
function inUse(part) {
  const selection = getSelection();
  const typing = [...part.querySelectorAll("textarea, input:not([type=hidden])")].some((field) => field === document.activeElement || field.value !== field.defaultValue);
  return typing || (!selection.isCollapsed && part.contains(selection.anchorNode));
}

function swap(part, fresh) {
  if (served.get(part.id) === fresh.outerHTML || inUse(part)) return;
  served.set(part.id, fresh.outerHTML);
  const key = (element) => element.closest("li, tr, article, section")?.firstElementChild?.textContent.slice(0, 40) + element.firstElementChild.textContent;
  const opened = new Set([...part.querySelectorAll("details[open]")].map(key));
  fresh.querySelectorAll("details").forEach((details) => (details.open = opened.has(key(details))));
  const focused = part.contains(document.activeElement) && document.activeElement.outerHTML;
  const twins = (root) => [...root.querySelectorAll("a, button, summary")].filter((element) => element.outerHTML === focused);
  const place = twins(part).indexOf(document.activeElement);
  part.replaceWith(fresh);
  twins(fresh)[place]?.focus({ preventScroll: true });
}

// Cards never move, so that no click meant for one ask lands on another. One that
// has been answered elsewhere keeps its place, and new ones come last.
function merge(list, fresh) {
  const current = new Set([...fresh.children].map((card) => card.id));
  for (const card of list.children) {
    card.inert = !current.has(card.id);
  }
  for (const card of [...fresh.children]) {
    if (!document.getElementById(card.id)) list.append(card);
  }
}

async function refresh() {
  const response = await fetch(location.pathname + location.search, { headers: { "X-Charter-Live": "1" } });
  if (response.status === 401) return location.reload();
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const atEnd = innerHeight + scrollY >= document.body.scrollHeight - 80;
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const part = document.getElementById(fresh.id);
    if (part) (fresh.dataset.live === "keyed" ? merge : swap)(part, fresh);
  }
  if (atEnd && document.querySelector("[data-follow]")) scrollTo(0, document.body.scrollHeight);
  document.title = page.title;
  document.body.dataset.refresh = page.body.dataset.refresh;
}

async function keepUp() {
  const offline = document.getElementById("offline");
  while (document.body.dataset.refresh > 0) {
    await new Promise((wake) => setTimeout(wake, offline.hidden ? document.body.dataset.refresh : 3000));
    if (document.hidden) await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
    offline.hidden = await refresh().then(() => true, () => false);
  }
}

document.addEventListener("change", (event) => event.target.matches("[data-submit]") && event.target.form.requestSubmit());
document.addEventListener("keydown", (event) => {
  if (event.target.matches("[data-send]") && event.key === "Enter" && !event.shiftKey && !event.isComposing && !matchMedia("(pointer: coarse)").matches) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
});
// A second click mustn't send a message, or start a run, twice.
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.target.ariaBusy) event.preventDefault();
  event.target.ariaBusy = "true";
});
addEventListener("pageshow", () => document.querySelectorAll("form[aria-busy]").forEach((form) => (form.ariaBusy = null)));

document.querySelector("[data-send]")?.focus();
document.querySelectorAll(".diagram").forEach((picture) => (picture.scrollLeft = (picture.scrollWidth - picture.clientWidth) / 2));
remember(document);
keepUp();
