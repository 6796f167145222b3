// The panel around a view. It carries messages between the view and mcpry, and shows what mcpry tells it to.

/** @type {<T extends Element>(selector: string, type: new () => T) => T} */
const find = (selector, type) => {
  const element = document.querySelector(selector);
  if (element instanceof type) return element;
  throw new Error(`the panel has no ${selector}`);
};
const frame = find("iframe", HTMLIFrameElement);
const status = find("#status", HTMLElement);
const question = find("#question", HTMLElement);
const allow = find("#allow", HTMLAnchorElement);
const messages = find("#messages", HTMLElement);
const theme = find("#theme", HTMLSelectElement);
const size = find("#size", HTMLInputElement);
const mode = find("#mode", HTMLSelectElement);
const tools = find("#tools", HTMLSelectElement);
const form = find("form", HTMLFormElement);
const maxMessages = 500;
const maxHeight = 4000;

let viewOrigin = "";
let posting = Promise.resolve();

/** Posts go one after another, so that mcpry sees them in order. @type {(kind: string, value: unknown) => void} */
const post = (kind, value) => {
  posting = posting.then(async () => {
    const response = await fetch("posts", { method: "POST", body: JSON.stringify({ kind, value }) });
    if (!response.ok) throw new Error(await response.text());
  }).catch((error) => void (status.textContent = String(error)));
};

function postContext() {
  const [width, height] = size.validity.valid && size.value ? size.value.split("x") : [];
  frame.style.setProperty("--width", width ? `${width}px` : null);
  frame.style.setProperty("--height", height ? `${height}px` : null);
  find("main", HTMLElement).style.colorScheme = theme.value;
  const vertical = height || mode.value !== "inline" ? { height: frame.clientHeight } : { maxHeight };
  const containerDimensions = { width: frame.clientWidth, ...vertical };
  const { locale, timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const deviceCapabilities = { touch: navigator.maxTouchPoints > 0, hover: matchMedia("(hover)").matches };
  post("context", { theme: theme.value, containerDimensions, locale, timeZone, deviceCapabilities });
}

/** @typedef {{title: string, detail: string}} Line */
/** @type {(tag: string, titleTag: string, line: Line) => HTMLElement} */
const row = (tag, titleTag, line) => {
  const element = document.createElement(tag);
  element.appendChild(document.createElement(titleTag)).textContent = line.title;
  element.appendChild(document.createElement("pre")).textContent = line.detail;
  return element;
};

/** What each field of Go's event does. @type {Record<string, (value: any) => void>} */
const handlers = {
  start(start) {
    document.title = `${start.tool} · mcpry`;
    document.documentElement.classList.toggle("unattended", start.unattended);
    document.body.hidden = false;
    theme.value = start.theme || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
    size.value = start.width ? `${start.width}x${start.height}` : "";
    postContext();
    new ResizeObserver(postContext).observe(frame);
    viewOrigin = new URL(start.url).origin;
    Object.assign(frame, { className: start.border ? "bordered" : "", allow: start.allow, src: start.url });
  },
  toView: (message) => frame.contentWindow?.postMessage(message, viewOrigin),
  height: (height) => frame.style.setProperty("--wanted", `${height}px`),
  problem: (line) => find("#problems", HTMLElement).append(row("li", "div", line)),
  message(line) {
    messages.append(row("details", "summary", line));
    if (messages.childElementCount > maxMessages) messages.firstElementChild?.remove();
  },
  /** @param {{mode: string, modes: string[]}} display */
  display(display) {
    mode.replaceChildren(...display.modes.map((name) => new Option(name)));
    mode.value = document.body.className = display.mode;
    status.textContent = document.title;
    postContext();
  },
  /** @param {string[]} names */
  tools(names) {
    tools.replaceChildren(...names.map((name) => new Option(name)));
    form.hidden = names.length === 0;
  },
  question({ text, link, fileName }) {
    Object.assign(find("#question span", HTMLElement), { textContent: text, title: text });
    Object.assign(allow, { href: link, download: fileName });
    allow.toggleAttribute("download", fileName !== "");
    question.hidden = false;
  },
};

const events = new EventSource("events");
events.addEventListener("message", ({ data }) => {
  for (const [field, value] of Object.entries(JSON.parse(data))) handlers[field]?.(value);
});
events.addEventListener("error", () => {
  events.close();
  frame.remove();
  question.hidden = true;
  status.textContent = "The view has closed, or is open in another tab. Reload to show it here.";
});
addEventListener("message", ({ source, origin, data }) => {
  if (source === frame.contentWindow && origin === viewOrigin) post("fromView", data);
});
addEventListener("securitypolicyviolation", ({ effectiveDirective, blockedURI }) => {
  if (effectiveDirective === "frame-src") post("left", blockedURI);
});
question.addEventListener("click", (event) => {
  const { target, detail: clicks } = event;
  if (clicks > 1) return event.preventDefault(); // a double click would also answer the next question, unread
  if (!(target instanceof Element && target.matches("#allow, #decline"))) return;
  question.hidden = true;
  post("answer", target === allow);
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  try {
    post("call", { name: tools.value, arguments: JSON.parse(find("#arguments", HTMLInputElement).value) });
  } catch (error) {
    status.textContent = `The arguments must be JSON. ${error}`;
  }
});
theme.addEventListener("change", postContext);
size.addEventListener("change", postContext);
mode.addEventListener("change", () => post("mode", mode.value));
find("#reload", HTMLElement).addEventListener("click", () => location.reload());
