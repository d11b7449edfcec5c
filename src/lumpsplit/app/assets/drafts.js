// Keeps what is typed until it is saved, and asks before the tab closes on any of it.
(() => {
  const drafts = () => dash_component_api.getLayout("drafts")?.props.data ?? {};

  document.addEventListener("input", ({ target }) => {
    const { draft: key, base } = target.closest("[data-draft]")?.dataset ?? {};
    if (!key) return;
    const text = target.value;
    // Later, or the box would be redrawn with its old text before it has seen the new.
    setTimeout(() => {
      const { [key]: _, ...others } = drafts();
      const data = text === base ? others : { ...others, [key]: { text, base } };
      dash_clientside.set_props("drafts", { data });
    });
  });

  // A screen holds the drafts as they were when it was asked for, and typing may have gone on.
  document.addEventListener("screen", () => {
    for (const marked of document.querySelectorAll("[data-draft]")) {
      const draft = drafts()[marked.dataset.draft];
      const box = marked.querySelector("input, textarea");
      if (!draft || draft.settled || draft.text === box.value) continue;
      // React would take a plain assignment for its own, and ignore the event.
      Reflect.set(Object.getPrototypeOf(box), "value", draft.text, box);
      box.dispatchEvent(new Event("input", { bubbles: true }));
    }
  });

  addEventListener("beforeunload", (event) => {
    if (Object.values(drafts()).some((draft) => !draft.settled)) event.preventDefault();
  });
})();
