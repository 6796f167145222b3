// Keeps the page in step with its address. Go renders all of it, and this replaces the regions that differ.

/** @type {Map<string, string>} What each region was last drawn from. */
const drawn = new Map();
/** @type {Promise<unknown>} Requests go one at a time, so that a form is never drawn from before a keystroke. */
let queue = Promise.resolve();
let refreshIsQueued = false;
/** @type {Map<HTMLFormElement, () => Promise<unknown>>} The post that each form still owes for what was typed. */
const unsaved = new Map();

/** @param {HTMLElement} region */
const keyOf = (region) => region.dataset.key ?? region.innerHTML;

/** @param {Document} page */
const regionsOf = (page) => /** @type {NodeListOf<HTMLElement>} */ (page.querySelectorAll("[data-region]"));

/** @param {string} text What has gone wrong, or nothing. */
export function showTrouble(text) {
  const banner = /** @type {HTMLElement} */ (document.getElementById("trouble"));
  banner.textContent = text;
  banner.hidden = !text;
}

/**
 * Fetches from mcpry, and throws its words if it refuses.
 * @param {string} address
 * @param {URLSearchParams} [body] Makes it a post.
 */
export async function request(address, body) {
  const response = await fetch(address, body && { method: "POST", body }).catch(() => {
    throw new Error("mcpry has stopped. Run mcpry ui again, and open the address that it prints.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @param {() => Promise<unknown>} job Runs after all earlier ones. */
export function enqueue(job) {
  queue = queue.then(job).catch((/** @type {Error} */ error) => showTrouble(error.message));
}

/**
 * Saves a form soon. Keystrokes that come faster than the answers make one request.
 * @param {HTMLFormElement} form
 * @param {() => Promise<unknown>} post
 */
export function save(form, post) {
  unsaved.set(form, post);
  enqueue(async () => {
    if (unsaved.get(form) !== post) return; // a later one has all of this
    unsaved.delete(form);
    await post();
  });
}

/** @param {HTMLElement} region Would lose a keystroke or a click if it were drawn now. */
const isInUse = (region) =>
  [...unsaved.keys()].some((form) => region.contains(form)) || region.querySelector(":is(a, button, summary):active");

/** Draws the current address now. */
export async function draw() {
  const html = await (await request(location.href)).text();
  const page = new DOMParser().parseFromString(html, "text/html");
  const { id, selectionStart, selectionEnd } = /** @type {HTMLInputElement} */ (document.activeElement);
  document.title = page.title;
  for (const fresh of regionsOf(page)) {
    const region = document.getElementById(fresh.id);
    const key = keyOf(fresh);
    if (!region || drawn.get(fresh.id) === key) continue;
    if (isInUse(region)) {
      setTimeout(refresh, 50);
      continue;
    }
    drawn.set(fresh.id, key);
    region.replaceChildren(...fresh.childNodes);
    region.dispatchEvent(new Event("drawn"));
  }
  if (id && document.activeElement === document.body) {
    const control = /** @type {HTMLInputElement | null} */ (document.getElementById(id));
    control?.focus({ preventScroll: true });
    control?.setSelectionRange?.(selectionStart, selectionEnd);
  }
}

/** Draws the current address soon. Many calls make one request. */
export function refresh() {
  if (refreshIsQueued) return;
  refreshIsQueued = true;
  enqueue(() => {
    refreshIsQueued = false;
    return draw();
  });
}

/** Listens for changes while the page can be seen, since a browser has few connections to share among tabs. */
function listen() {
  const events = new EventSource("events");
  events.addEventListener("message", refresh);
  events.addEventListener("error", refresh); // which says so if mcpry is gone
  document.addEventListener("visibilitychange", () => events.close(), { once: true });
}

for (const region of regionsOf(document)) drawn.set(region.id, keyOf(region));
addEventListener("popstate", refresh);
document.addEventListener("visibilitychange", () => document.hidden || listen());
if (!document.hidden) listen();
