// What links, buttons and keys do. No rule of MCP or of schemas is here.
import { draw, enqueue, refresh, request, save, showTrouble } from "./regions.js";

/** @param {string} selector @param {ParentNode | null} [within] */
const find = (selector, within = document) => /** @type {HTMLElement | null} */ (within?.querySelector(selector));

/** @param {string} selector @param {ParentNode | null} [within] */
const findAll = (selector, within = document) =>
  /** @type {HTMLElement[]} */ ([...(within?.querySelectorAll(selector) ?? [])]);

const CONTROLS = "textarea, select, input:not([type=hidden])";

/** @param {string} address */
function go(address) {
  showTrouble("");
  if (new URL(address, location.href).href !== location.href) history.pushState(null, "", address);
  return draw();
}

/** @param {string} name @param {string} value */
function setParameter(name, value) {
  const address = new URL(location.href);
  address.searchParams.set(name, value);
  if (!value) address.searchParams.delete(name);
  address.searchParams.sort(); // as Go does, or one view would have two addresses
  history.replaceState(null, "", address);
  refresh();
}

/**
 * Reads a form now, and returns a job that posts it and gives the address to show next.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} [button]
 */
function post(form, button) {
  const body = new URLSearchParams();
  for (const [name, value] of new FormData(form, button instanceof HTMLButtonElement ? button : null)) {
    body.append(name, String(value));
  }
  body.set("typing", document.activeElement?.getAttribute("name") ?? "");
  if (button?.dataset.change) body.set("change", button.dataset.change);
  const action = button?.getAttribute("formaction") ?? form.getAttribute("action");
  return async () => (await request(action + location.search, body)).text();
}

/** @param {HTMLFormElement} form @param {HTMLElement | null} button */
function submit(form, button) {
  const send = post(form, button);
  const region = form.closest("[data-region]");
  const before = new Set(findAll(CONTROLS, form).map((control) => control.id));
  enqueue(async () => {
    await go(await send());
    if (button?.matches(".add")) {
      const added = findAll(CONTROLS, region).filter((control) => !before.has(control.id));
      added[0]?.focus();
    } else if (button?.matches(".primary")) {
      find("[aria-invalid]", region)?.focus();
      (find(".mistake", region) ?? find("#question h2") ?? find("#result h2"))?.scrollIntoView({ block: "nearest" });
    }
  });
}

/** @param {HTMLAnchorElement} link Gives way to the part of a tree that it names. */
async function loadPart(link) {
  const html = await (await request(link.href)).text();
  if (link.isConnected) link.outerHTML = html;
}

/** @param {HTMLAnchorElement} link Is fetched first, so that a refusal shows in the page and not in a file. */
async function download(link) {
  const response = await request(link.href);
  const file = document.createElement("a");
  file.href = URL.createObjectURL(await response.blob());
  file.download = response.headers.get("Content-Disposition")?.split("filename=")[1] ?? "";
  file.click();
}

/** @param {HTMLAnchorElement} link @param {boolean} byKeyboard */
async function follow(link, byKeyboard) {
  if ("part" in link.dataset) return loadPart(link);
  if ("download" in link.dataset) return download(link);
  await go(link.href);
  if (!link.matches(".row")) return;
  for (const pane of findAll("main, main section")) pane.scrollTop = 0;
  if (byKeyboard) (find(CONTROLS, find("#arguments")) ?? find("#send, #again"))?.focus();
}

addEventListener("click", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const link = target.closest("a");
  if (target.dataset.copy) {
    const copied = navigator.clipboard.writeText(target.dataset.copy);
    enqueue(() => copied.then(() => target.replaceChildren("Copied")));
    setTimeout(() => target.replaceChildren("Copy as a command"), 2000);
  } else if (event.detail > 1 && target.matches("form button:not(.add)")) {
    event.preventDefault(); // a double click must not call twice, or answer the next question
  } else if (target.dataset.fills) {
    const control = /** @type {HTMLTextAreaElement} */ (document.getElementById(target.dataset.fills));
    control.value = target.getAttribute("value") ?? "";
    control.focus();
    control.dispatchEvent(new Event("input", { bubbles: true }));
  } else if (target.dataset.without) {
    setParameter(target.dataset.without, "");
  } else if (link && !link.target && !link.hasAttribute("download") && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    enqueue(() => follow(link, event.detail === 0));
  }
});

addEventListener("submit", (event) => {
  event.preventDefault();
  submit(/** @type {HTMLFormElement} */ (event.target), event.submitter);
});

addEventListener("input", (event) => {
  const control = /** @type {HTMLInputElement} */ (event.target);
  if (control.dataset.parameter) {
    setParameter(control.dataset.parameter, control.value);
  } else if (control.form && control.dataset.change) {
    submit(control.form, control);
  } else if (control.form) {
    control.removeAttribute("aria-invalid");
    document.getElementById(`${control.id}!`)?.remove();
    save(control.form, post(control.form));
  }
});

addEventListener("popstate", () => {
  for (const box of /** @type {HTMLInputElement[]} */ (findAll("[data-parameter]"))) {
    box.value = new URLSearchParams(location.search).get(box.dataset.parameter ?? "") ?? "";
  }
});

/** A part that was too large to send is fetched when it is first unfolded. @param {Event} event */
function loadOnUnfolding(event) {
  const details = /** @type {HTMLDetailsElement} */ (event.target);
  const link = find(":scope > summary + [data-part], :scope > .tree > [data-part]:only-child", details);
  if (details.open && link instanceof HTMLAnchorElement) enqueue(() => loadPart(link));
}
addEventListener("toggle", loadOnUnfolding, { capture: true });

// A question takes the focus, but never on a button: a key meant for something else must not answer it.
find("#question")?.addEventListener("drawn", (event) => {
  const question = find("#question form");
  const region = /** @type {HTMLElement} */ (event.target);
  const number = find("[name=question]", question)?.getAttribute("value") ?? "";
  if (question && number !== region.dataset.shown) {
    question.focus();
    region.scrollIntoView();
  }
  region.dataset.shown = number;
});

addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const isTyping = target.matches(CONTROLS);
  const isEnter = event.key === "Enter" && !event.isComposing && !event.shiftKey;
  const isInOneLine = isTyping && !target.matches(".json, [type=search]");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (isEnter && event.repeat && !target.matches(".json")) {
    // A key that is held must not open a tool and call it, or call it again.
  } else if (event.key === "/" && !isTyping) {
    find("#filter")?.focus();
  } else if (event.key === "Escape" && !event.isComposing && !target.matches("[type=search]")) {
    find("#list [aria-current]")?.focus();
  } else if (step && target.closest("aside")) {
    const stops = findAll("#filter, #list .row");
    stops[stops.indexOf(target) + step]?.focus();
  } else if (isEnter && target.id === "filter") {
    enqueue(async () => find("#list .row")?.click());
  } else if (isEnter && isInOneLine) {
    find(".primary", target.closest("form"))?.click();
  } else if (isEnter && (event.ctrlKey || event.metaKey) && !target.closest("#question")) {
    find("#send")?.click();
  } else {
    return;
  }
  event.preventDefault();
});

find("#list [aria-current]")?.scrollIntoView({ block: "nearest" });
