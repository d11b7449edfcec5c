// Files go straight to and from the server: through Dash they would travel as text, in memory.
(() => {
  const chooser = document.getElementById("file");
  let button;

  function refuse(message) {
    const element = (type, props) => ({ namespace: "dash_html_components", type, props });
    const children = [
      element("Span", { children: message }),
      element("Button", { children: "Close", className: "close" }),
    ];
    dash_clientside.set_props("notice", { children: element("Div", { children, className: "float alarm" }) });
  }

  function send(file, { upload, limit, refusal }) {
    if (file.size > Number(limit)) return refuse(refusal);
    const request = (window.uploading = new XMLHttpRequest());
    request.open("POST", `upload?${new URLSearchParams({ name: file.name })}`);
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) =>
      showProgress(`Uploading… ${Math.floor((100 * loaded) / total)}%`);
    request.onloadend = () => {
      window.uploading = null;
      showProgress(null);
    };
    request.onerror = () => refuse("The file could not be sent. Is it a folder?");
    request.onload = () => {
      const { key, error } = request.response ?? {};
      if (!key) refuse(error ?? refusal);
      else dash_clientside.set_props(`${upload}-file`, { data: key });
    };
    request.send(file);
    showProgress("Uploading…");
  }

  document.addEventListener("click", (event) => {
    if (!event.target.dataset.upload) return;
    button = event.target;
    chooser.click();
  });
  const asking = () => (button?.isConnected ? button : document.querySelector("[data-upload]"));
  chooser.addEventListener("change", () => {
    if (chooser.files.length) send(chooser.files[0], asking().dataset);
    chooser.value = "";
  });
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  document.addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    if (asking()) send(event.dataTransfer.files[0], asking().dataset);
  });

  window.dash_clientside = {
    ...window.dash_clientside,
    files: {
      fetch(href) {
        if (href) Object.assign(document.createElement("a"), { href, download: "" }).click();
      },
    },
  };
})();
