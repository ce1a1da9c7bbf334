/* The theme, presenting and embedding belong to the browser, not to the analysis. */
(function (lab) {
  const { classList } = document.documentElement;
  const resized = () => dispatchEvent(new Event("resize"));
  let dark = matchMedia("(prefers-color-scheme: dark)").matches;
  try {
    dark = JSON.parse(localStorage.getItem("knotlab-looks"))?.dark ?? dark;
  } catch {} // a frame in another site may have no storage
  classList.toggle("dark", dark);
  if (new URLSearchParams(location.search).has("embed")) classList.add("embed", "alone");

  lab.commands.theme = function () {
    dark = classList.toggle("dark");
    try {
      localStorage.setItem("knotlab-looks", JSON.stringify({ dark }));
    } catch {}
  };

  lab.commands.present = function () {
    classList.toggle("alone", classList.toggle("present"));
    document.querySelector(classList.contains("present") ? "#leave" : ".icon-present").focus();
    lab.screen.presenting = classList.contains("present");
    resized();
    lab.ask();
  };

  /* Esc first cancels whatever is under way. */
  document.addEventListener("keydown", ({ key }) => {
    if (key === "Escape" && classList.contains("present") && !lab.gesture.active()) lab.commands.present();
  }, true);

  lab.commands.unfold = () => open(location.pathname + location.hash, "_blank", "noopener");
})(window.knotlab);
