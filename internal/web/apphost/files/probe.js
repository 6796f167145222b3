// Runs inside a view, before its own scripts. It reports errors and violations, and finds things for a test.
// No guard depends on it: a view that tampers with it only spoils its own report.
"use strict";
{
  const host = parent;
  const send = (/** @type {object} */ message) => host.postMessage({ jsonrpc: "2.0", ...message }, "*");
  const fail = (/** @type {string} */ text) => send({ method: "mcpry/error", params: { text } });
  addEventListener("error", ({ target, message, lineno }) => {
    if (target instanceof HTMLScriptElement) fail(`cannot load the script ${target.src}`);
    // Browsers report a resize that took two frames as an error, though nothing threw.
    else if (target === window && !message.startsWith("ResizeObserver loop")) {
      fail(`${message} (line ${lineno} of its script)`);
    }
  }, true);
  addEventListener("unhandledrejection", ({ reason }) => fail(`Uncaught (in promise) ${reason?.message ?? reason}`));
  addEventListener("securitypolicyviolation", ({ effectiveDirective, blockedURI, sample }) => {
    // Zod, which is in the official SDK, makes an empty function to learn whether it may use eval, and does without.
    if (blockedURI === "eval" && /^\(?(function anonymous)?\(\s*\) \{\s*\}\)?$/.test(sample)) return;
    send({ method: "mcpry/violation", params: { directive: effectiveDirective, blocked: blockedURI } });
  }, true);

  // A view is busy while its elements change, or while it asks for frames, as a chart does that draws itself.
  let changes = 0;
  const nextFrame = requestAnimationFrame.bind(window);
  window.requestAnimationFrame = (draw) => {
    changes++;
    return nextFrame(draw);
  };
  new MutationObserver(() => changes++).observe(document, { subtree: true, childList: true, characterData: true });

  /** @type {(root: ParentNode) => Element[]} */
  const within = (root) => [...root.querySelectorAll("*")].flatMap((e) => [e, ...(e.shadowRoot ? within(e.shadowRoot) : [])]);
  const usable = () => within(document).filter((e) => e.checkVisibility() && !e.closest(":disabled"));
  const plain = (/** @type {string} */ text) => text.replace(/\s+/g, " ").trim().replace(/ ?[:*]$/, "").toLowerCase();
  const textOf = (/** @type {Element} */ e) => (e instanceof HTMLElement ? e.innerText : e.textContent ?? "");
  /** @type {(e: Element & {labels?: Iterable<Element>}) => string[]} */
  const namesOf = (e) => [
    textOf(e),
    ...[...(e.labels ?? [])].map((label) => textOf(label).replace(textOf(e), "")),
    ...["aria-label", "placeholder", "title", "alt", "value"].map((name) => e.getAttribute(name) ?? ""),
  ].map(plain);

  /**
   * Prefers a control of this name, then the innermost element with it, then a control whose name holds it.
   * @type {(label: string, controls: string) => Element | undefined}
   */
  const named = (label, controls) => {
    const exact = usable().filter((e) => namesOf(e).includes(plain(label)));
    return exact.find((e) => e.matches(controls)) ?? exact.find((e, i) => !e.contains(exact[i + 1] ?? null)) ??
      usable().find((e) => e.matches(controls) && namesOf(e).some((name) => name.includes(plain(label))));
  };

  /** @type {Record<string, (...texts: string[]) => unknown>} */
  const functions = {
    async rest(milliseconds) {
      const deadline = performance.now() + Number(milliseconds);
      for (let stillFrames = 0; stillFrames < 3 && performance.now() < deadline;) {
        const before = changes;
        await new Promise(nextFrame);
        const isMoving = document.getAnimations().some((animation) => animation.playState === "running");
        stillFrames = changes === before && !isMoving && document.readyState === "complete" ? stillFrames + 1 : 0;
      }
      return true;
    },
    text() {
      const inShadows = within(document).flatMap((e) => Array.from(e.shadowRoot?.children ?? []));
      return [document.body, ...inShadows.filter((e) => e.checkVisibility())].map(textOf).join("\n").trim();
    },
    locate(label) {
      const element = named(label, "button, a, input, select, summary, [role]");
      element?.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
      const box = element?.getBoundingClientRect();
      return box && { x: box.x + box.width / 2, y: box.y + box.height / 2 };
    },
    fill(label, value) {
      const fields = "input, textarea, select";
      const all = usable();
      const anchor = named(label, fields); // the field itself, or some text before it
      const field = anchor && all.slice(all.indexOf(anchor)).find((e) => e.matches(fields));
      if (!field) return false;
      const option = [...field.querySelectorAll("option")].find((o) => plain(o.text) === plain(value));
      const isBox = field instanceof HTMLInputElement && ["checkbox", "radio"].includes(field.type);
      if (isBox && String(field.checked) !== value) field.click();
      if (isBox) return String(field.checked) === value;
      // React notices only a value that is set through the prototype.
      Reflect.set(Object.getPrototypeOf(field), "value", option?.value ?? value, field);
      const isTaken = Reflect.get(field, "value") === (option?.value ?? value);
      for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
      return isTaken;
    },
  };
  addEventListener("message", async (event) => {
    const { id, method, params } = event.data ?? {};
    if (event.source !== host || !String(method).startsWith("mcpry/")) return;
    event.stopImmediatePropagation();
    send({ id, result: (await functions[method.slice("mcpry/".length)]?.(...params)) ?? false });
  }, true);
}
