/* Files in and out: choosing, dropping and pasting a table, downloads, and the clipboard. */
(function (lab) {
  const SAVED = /\.knotlab$/i;

  function upload(file, then = { action: "open_upload" }) {
    const { uploadMb } = document.getElementById("page").dataset;
    if (file.size > uploadMb * 1e6) {
      return lab.say(`${file.name} has ${(file.size / 1e6).toFixed(1)} MB; the limit is ${uploadMb} MB. Save fewer rows or columns.`);
    }
    const request = new XMLHttpRequest();
    const report = (progress) =>
      lab.say(`Loading ${file.name}…`, { kind: "notice", progress, choices: [["Cancel", () => request.abort()]] });
    request.open("POST", lab.url("upload"));
    request.setRequestHeader("X-File-Name", encodeURIComponent(file.name));
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => report(loaded / total);
    request.onload = request.onerror = () => {
      const { key, error } = request.response ?? {};
      if (!key) return lab.say(error ?? `${file.name} did not reach the server, or is too large for it. Try again.`);
      lab.send({ ...(SAVED.test(file.name) ? { action: "open_saved" } : then), key });
    };
    report(0);
    request.send(file);
  }

  const chooser = Object.assign(document.createElement("input"), { type: "file", id: "file", hidden: true });
  document.body.append(chooser);
  chooser.addEventListener("change", () => {
    if (chooser.files.length) upload(chooser.files[0], chooser.next);
    chooser.next = undefined;
    chooser.value = ""; // so that the same file can be chosen again
  });
  chooser.addEventListener("cancel", () => (chooser.next = undefined));
  lab.commands.choose = ({ then }) => ((chooser.next = then), chooser.click());

  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (drag) => {
      if (!drag.dataTransfer.types.includes("Files")) return;
      drag.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop" && drag.dataTransfer.files.length) upload(drag.dataTransfer.files[0]);
    });
  }

  document.addEventListener("paste", (paste) => {
    const text = paste.clipboardData.getData("text/plain");
    if (paste.target.type !== "text" && text.trim().includes("\n")) upload(new File([text], "pasted.tsv"));
  });

  async function fetched(route, event) {
    await lab.settled();
    let cancelled = false;
    const busy = (progress) =>
      lab.say("Preparing…", { kind: "notice", progress, choices: [["Cancel", () => (cancelled = true)]] });
    busy(0);
    while (!cancelled) {
      const reply = await lab.post(route, { token: lab.token(), event })
        .catch(() => ({ error: "The server is not answering. Try again." }));
      if (cancelled) break;
      if (reply.pending === undefined) return lab.say(reply.error), reply;
      busy(reply.pending);
      await new Promise((done) => setTimeout(done, 100));
    }
    return {};
  }

  lab.commands.download = async function ({ kind, name }) {
    const { file } = await fetched("export", { kind });
    if (!file) return;
    const href = URL.createObjectURL(await file.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };

  lab.commands.image = async function ({ format }) {
    const { file } = await fetched("export", { kind: "figure" });
    const size = { width: 1000, height: 620, scale: format === "png" ? 2 : 1 };
    if (file) Plotly.downloadImage(await file.json(), { format, filename: "knotlab", ...size });
  };

  /* Plain http has no clipboard, so there the text is shown ready to copy. */
  lab.commands.copy = async function ({ text, link, said = "Copied." }) {
    const whole = link ? `${location.origin}${location.pathname}#${link}` : text;
    await (navigator.clipboard?.writeText(whole) ?? Promise.reject()).then(
      () => lab.say(said, { kind: "notice" }),
      () => prompt(said.replace("copied", "ready to copy").replace("Copied.", "Copy this:"), whole),
    );
  };

  lab.commands.share = async function () {
    const reply = await fetched("share");
    if (reply.link) lab.commands.copy(reply);
  };
})(window.knotlab);
