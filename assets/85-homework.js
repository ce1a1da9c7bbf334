/* Dropped or chosen files that belong to homework: a teacher's file, and hand-ins by the hundred. */
(function (lab) {
  const TEACHER = /\.knotlab-teacher$/i, HAND_IN = /\.knotlab-handin$/i, ZIP = /\.zip$/i;
  const MOST_BYTES = 1e6; // as in knotlab/teaching/hand_ins.py
  const upload = (file, action) => new Promise((done) => lab.upload(file, { action }, done));

  /* Hand-ins travel as one list of names and texts. The server says which of them are not hand-ins. */
  async function open(files) {
    const own = files.find((file) => TEACHER.test(file.name)), rest = files.filter((file) => file !== own);
    if (own && (await upload(own, "open_teachers_file")).error) return;
    for (const archive of rest.filter((file) => ZIP.test(file.name))) await upload(archive, "add_hand_ins");
    const read = async (file) => [file.name, file.size > MOST_BYTES ? "" : await file.text().catch(() => "")];
    const list = await Promise.all(rest.filter((file) => !ZIP.test(file.name)).map(read));
    if (list.length) await upload(new File([JSON.stringify(list)], "hand-ins.json"), "add_hand_ins");
  }

  lab.homework = {
    takes(files, then) {
      const marking = document.getElementById("teacher") && (files.length > 1 || ZIP.test(files[0].name));
      const taken = marking || then?.action === "add_hand_ins" || files.some(({ name }) => TEACHER.test(name) || HAND_IN.test(name));
      if (taken) open(files);
      return taken;
    },
  };
})(window.knotlab);
