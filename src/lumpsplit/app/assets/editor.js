// The rule editor: numbers the lines, and asks for a check after a pause.
(() => {
  const PAUSE_MS = 250;
  let timer;

  function fit(editor) {
    const lines = editor.value.split("\n");
    const longest = lines.reduce((most, line) => Math.max(most, line.length), 0);
    document.getElementById("gutter").dataset.numbers = lines.map((_, at) => at + 1).join("\n");
    editor.style.height = `${lines.length + 0.5}lh`;
    editor.style.minWidth = `${longest + 4}ch`;
  }

  function check(editor) {
    clearTimeout(timer);
    const ask = () => editor.isConnected && dash_clientside.set_props("typed", { data: editor.value });
    timer = setTimeout(ask, PAUSE_MS);
  }

  document.addEventListener("input", ({ target }) => {
    if (target.id !== "rules") return;
    fit(target);
    check(target);
  });

  document.addEventListener("screen", () => {
    const editor = document.getElementById("rules");
    if (editor) fit(editor);
  });
})();
