// The view's parent. It shares the view's origin, as in other hosts, since some frameworks look into window.parent.
// So the view can script it, and it must hold no right that the view lacks.
"use strict";
{
  const { html = "", watched } = document.body.dataset;
  const frame = Object.assign(document.createElement("iframe"), { title: "The tool's view" });
  const view = /** @type {Window} */ (document.body.appendChild(frame).contentWindow);
  /** @type {(method: string, params?: object) => void} */
  const tell = (method, params) => parent.postMessage({ jsonrpc: "2.0", method, params }, "*");

  // The empty frame has inherited the view's policy. From here on, neither it nor a new frame can load any address.
  const noFrames = { httpEquiv: "Content-Security-Policy", content: "frame-src 'none'" };
  document.head.append(Object.assign(document.createElement("meta"), noFrames));
  addEventListener("securitypolicyviolation", ({ effectiveDirective: directive, blockedURI: blocked }) => {
    if (directive !== "frame-src") tell("mcpry/violation", { directive, blocked });
    else if (blocked === location.href) location.reload();
    else tell("mcpry/left", { blocked });
  });
  // A view that reloads itself goes either to this page's address or to an empty one, and must be written anew.
  frame.addEventListener("load", () => {
    if (frame.contentDocument?.URL !== "about:blank") return;
    const [arrival] = view.performance.getEntriesByType("navigation");
    if (arrival?.toJSON().type === "reload") location.reload();
    else tell("mcpry/left", { blocked: "about:blank" });
  });
  addEventListener("message", ({ source, data }) => {
    if (source === view) parent.postMessage(data, "*");
    else if (source === parent) view.postMessage(data, location.origin);
  });
  // This runs on the view's thread, so it falls silent when the view is stuck.
  if (watched === "true") setInterval(() => tell("mcpry/alive"), 500);

  view.document.write(html);
  view.document.close();
}
