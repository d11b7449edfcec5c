// What every screen needs of the browser: progress, word of other tabs, and the keyboard's focus.
(() => {
  const PULSE_MS = 400, IDLE_FRAMES = 2, QUICK_MS = 200;
  const byId = (id) => document.getElementById(id);
  const tab = () => byId("shell")?.dataset.tab;

  // Dash leaves the page blocked. Only the server can say whether the step was taken.
  let failure;
  window.requestFailed = (callback) => {
    const isChange = callback.running?.running["shell.className"];
    const { drawing } = dash_component_api.getLayout("shown").props.data;
    failure = { ...failure, ...(isChange && { drawing }), time: Date.now() };
    for (const id of ["shell", "below-bar"]) dash_clientside.set_props(id, { className: "" });
  };

  // One answer may be overtaken by this tab's own decision, or lost; two in a row are not.
  let last = {};
  async function pulse() {
    if (tab() && !document.hidden) {
      const query = new URLSearchParams({ tab: tab(), ...byId("screen")?.dataset });
      const earlier = failure;
      const now = await fetch(`pulse?${query}`)
        .then((response) => response.json())
        .catch(() => ({ offline: true }));
      if (!window.uploading) showProgress(now.doing);
      byId("stale").hidden = !(now.stale && last.stale && last.query === `${query}`);
      byId("offline").hidden = !(now.offline && last.offline);
      if (failure && failure === earlier && !now.offline && !now.working) {
        dash_clientside.set_props("failure", { data: failure });
        failure = null;
      }
      last = { ...now, query: `${query}` };
    }
    setTimeout(pulse, last.offline ? 4 * PULSE_MS : PULSE_MS);
  }
  pulse();

  // Dash marks the page while a request is open or a chart is being drawn, so progress needs no word
  // from the server, which only adds the stage. The style sheet keeps it unseen for a quick answer.
  const isWaiting = () => window.uploading || document.querySelector("._dash-loading-callback, .dash-graph--pending");
  let released = -Infinity;
  addEventListener("pointerup", (event) => (released = event.timeStamp), true);
  addEventListener("input", () => (released = -Infinity), true);
  window.showProgress = (doing) => {
    byId("progress").querySelector("span").dataset.doing = doing ?? "Working…";
    if (!byId("progress").hidden || !isWaiting()) return;
    // Counted from the click, since Plotly may have worked on that before any request was made.
    const spent = performance.now() - released;
    const unseen = spent < 5 * QUICK_MS ? Math.max(QUICK_MS - spent, 1) : QUICK_MS;
    byId("progress").style.setProperty("--unseen", `${unseen}ms`);
    byId("progress").hidden = false;
    // One step of an answer may end a frame before the next begins.
    const watch = (idleFrames) => {
      if (idleFrames === IDLE_FRAMES) byId("progress").hidden = true;
      else requestAnimationFrame(() => watch(isWaiting() ? 0 : idleFrames + 1));
    };
    watch(0);
  };

  function cancel() {
    window.uploading?.abort();
    fetch(`cancel?tab=${tab()}`, { method: "POST" });
  }

  function clearNotice() {
    if (byId("notice")?.firstChild) dash_clientside.set_props("notice", { children: null });
  }

  document.addEventListener("click", (event) => {
    const control = event.target.closest("button, a");
    if (!control) return;
    // The second half of a double click would land on the next card's Accept, or undo twice.
    const isDecision = control.matches(".primary, #reject, #undo, #demo, #lock, #unlock");
    if ((isDecision && event.detail > 1) || control.closest(".busy")) {
      event.stopPropagation();
      event.preventDefault();
    } else if (control.id === "cancel") cancel();
    else if (control.id === "catch-up") byId("redraw").click();
    else if (control.matches(".skip")) {
      event.preventDefault();
      byId("main").focus();
    } else if (control.dataset.zoom) zoom(control.dataset.zoom, control.id);
    else clearNotice();
  }, true);

  document.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && !event.target.matches("textarea")) {
      event.preventDefault();
      event.stopPropagation();
    }
    if (event.key !== "Escape" || document.querySelector(".dash-dropdown-content")) return;
    byId("cancel").checkVisibility({ visibilityProperty: true }) ? cancel() : clearNotice();
  }, true);

  // For those who can't drag. Plotly reports the new range just as it does after a drag.
  function zoom(chart, way) {
    const plot = byId(chart).querySelector(".js-plotly-plot");
    const { type, range } = plot.layout.xaxis;
    const isDate = type === "date";
    const asNumber = (end) => isDate ? Date.parse(end.includes(" ") ? `${end.replace(" ", "T")}Z` : end) : end;
    const [low, high] = range.map(asNumber);
    const shares = { "zoom-in": [0.375, 0.625], "zoom-out": [-1.5, 2.5], earlier: [-0.5, 0.5], later: [0.5, 1.5] };
    const ends = shares[way].map((share) => low + share * (high - low));
    const asText = (end) => new Date(end).toISOString().replace("T", " ").slice(0, -1);
    Plotly.relayout(plot, { "xaxis.range": isDate ? ends.map(asText) : ends });
  }

  // A screen is redrawn whole, which would send the keyboard and the list back to the top.
  let focused, screen, address, listScrolled = 0;
  document.addEventListener("scroll", ({ target }) => {
    if (target.matches?.(".entries")) listScrolled = target.scrollTop;
  }, true);
  document.addEventListener("focusin", (event) => (focused = event.target));
  new MutationObserver(() => {
    if (byId("progress").hidden) showProgress(null);
    if (screen === byId("screen")) return;
    const isFirst = !screen;
    screen = byId("screen");
    if (address !== location.search) scrollTo(0, 0);
    address = location.search;
    byId("stale").hidden = true;
    document.dispatchEvent(new Event("screen"));
    document.querySelector(".entries")?.scrollTo(0, listScrolled);
    for (const link of document.querySelectorAll("a.current")) link.ariaCurrent = "page";
    if (isFirst || document.activeElement !== document.body) return;
    // Not onto the next card's buttons, where one more Enter would decide it unseen.
    const same = ["accept", "reject", "take"].includes(focused?.id) ? null : byId(focused?.id);
    if (same?.closest("[data-draft]")) same.setSelectionRange(focused.selectionStart, focused.selectionEnd);
    (same && !same.disabled ? same : byId("main")).focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });

  const reveal = (what) => {
    if (what) setTimeout(() => byId(what[0])?.scrollIntoView({ block: "nearest" }), 50);
  };
  window.dash_clientside = { ...window.dash_clientside, page: { reveal } };
})();
