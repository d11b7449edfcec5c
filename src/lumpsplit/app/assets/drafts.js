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

  addEventListener("beforeunload", (event) => {
    if (Object.values(drafts()).some((draft) => !draft.settled)) event.preventDefault();
  });
})();
