/* Files in and out: choosing, dropping and pasting a table, downloads, and the clipboard. */
(function (lab) {
  const SAVED = /\.knotlab$/i;

  /* `done` gets the reply to the event that opens the file. */
  function upload(file, then = { action: "open_upload" }, done) {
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
      lab.send({ ...(SAVED.test(file.name) ? { action: "open_saved" } : then), key }).then(done);
    };
    report(0);
    request.send(file);
  }

  lab.upload = upload;
  const receive = (files, then) => lab.homework.takes([...files], then) || upload(files[0], then);

  const chooser = Object.assign(document.createElement("input"), { type: "file", id: "file", hidden: true });
  document.body.append(chooser);
  chooser.addEventListener("change", () => {
    if (chooser.files.length) receive(chooser.files, chooser.next);
    chooser.next = undefined;
    chooser.value = ""; // so that the same file can be chosen again
  });
  chooser.addEventListener("cancel", () => (chooser.next = undefined));
  lab.commands.choose = ({ then }) => Object.assign(chooser, { next: then, multiple: then?.action === "add_hand_ins" }).click();

  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (drag) => {
      if (!drag.dataTransfer.types.includes("Files")) return;
      drag.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop" && drag.dataTransfer.files.length) receive(drag.dataTransfer.files);
    });
  }

  document.addEventListener("paste", (paste) => {
    const text = paste.clipboardData.getData("text/plain");
    if (!["text", "textarea"].includes(paste.target.type) && text.trim().includes("\n")) upload(new File([text], "pasted.tsv"));
  });

  async function fetched(route, event, quiet = false) {
    await lab.settled();
    let cancelled = false;
    const busy = (progress) =>
      quiet || lab.say("Preparing…", { kind: "notice", progress, choices: [["Cancel", () => (cancelled = true)]] });
    busy(0);
    while (!cancelled) {
      const reply = await lab.post(route, { token: lab.token(), event })
        .catch(() => ({ error: "The server is not answering. Try again." }));
      if (cancelled) break;
      if (reply.pending === undefined) return quiet || lab.say(reply.error), reply;
      busy(reply.pending);
      await new Promise((done) => setTimeout(done, 100));
    }
    return {};
  }

  lab.commands.download = async function ({ route = "export", kind, name }) {
    const { file } = await fetched(route, { kind, screen: lab.screen });
    if (!file) return;
    const href = URL.createObjectURL(await file.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };

  async function figure(quiet) {
    const { file } = await fetched("export", { kind: "figure", screen: lab.screen }, quiet);
    return file?.json();
  }
  const sizeOf = ({ layout: { width, height } }) => ({ width, height });

  lab.commands.image = async function ({ format }) {
    const drawn = await figure(false), scale = format === "png" ? 300 / 96 : 1;
    if (drawn) Plotly.downloadImage(drawn, { format, filename: "knotlab", scale, ...sizeOf(drawn) });
  };

  /* The preview is the very picture that would be saved. */
  async function preview() {
    const image = document.getElementById("figure-preview"), about = JSON.stringify([lab.token(), lab.screen.window, lab.screen.heights]);
    if (!image || image.about === about || !window.Plotly || document.body.dataset.state !== "idle") return;
    image.about = about;
    const drawn = await figure(true), source = drawn && (await Plotly.toImage(drawn, { format: "svg", ...sizeOf(drawn) }));
    if (source && image.about === about) image.src = source;
  }
  new MutationObserver(preview).observe(document.body, { childList: true, subtree: true, attributeFilter: ["data-state"] });

  /* Plain http has no clipboard API. There a selection is copied or, failing that, left for the user to copy. */
  async function copy(text, said, choices = []) {
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    lab.say(said, { kind: "notice", choices });
    if (copied) return;
    const message = document.getElementById("message"), before = document.activeElement;
    const box = Object.assign(document.createElement("textarea"), { value: text, readOnly: true, ariaLabel: "Text to copy" });
    message.append(box);
    box.select();
    if (document.execCommand("copy")) return box.remove(), before.focus();
    message.firstChild.textContent = said.replace(/copied\./i, "Press Ctrl+C to copy it.").replace("Link ", "");
  }
  lab.commands.copy = ({ text }) => copy(text, "Copied.");

  lab.commands.rehearse = async function () {
    const { link } = await fetched("assign");
    if (link) open(`${location.pathname}#${link}`, "_blank", "noopener");
  };

  lab.commands.share = async function ({ route = "share" }) {
    const { link, said, embedders } = await fetched(route), address = location.origin + location.pathname;
    if (!link) return;
    const remedy = route === "assign" ? "Open the teacher's file on a server that your students can reach." : "To send the analysis, save it on the Export tab.";
    const local = /^(localhost|127(\.\d+){3}|\[::1\]|0\.0\.0\.0)$/.test(location.hostname)
      ? ` But ${location.hostname} is this computer, so the link opens nowhere else. ${remedy}` : "";
    if (route === "assign") return copy(`${address}#${link}`, said + local);
    const frame = `<iframe src="${address}?embed#${link}" width="600" height="400" title="knotlab"></iframe>`;
    const allowed = embedders ? `It shows on pages of ${embedders}.` : "It shows on another site once the server's host lists that site in KNOTLAB_EMBED.";
    copy(`${address}#${link}`, said + local, [["Copy as an iframe", () => copy(frame, `Copied. ${allowed}${local}`)]]);
  };
})(window.knotlab);
