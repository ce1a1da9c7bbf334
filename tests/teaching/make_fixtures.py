"""`python -m tests.teaching.make_fixtures` adds the fixtures of a new format of homework."""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from knotlab.data.store.records import load
from knotlab.settings import SETTINGS
from knotlab.teaching import hand_ins, teachers_file
from tests.storage.make_fixtures import FORMATS
from tests.teaching.classroom import Student, teacher_of_plants


def write(folder):
    """The four steps on plants, and a slope on each student's own table. Ada gets all right, and Zoë one."""
    (folder / "store").mkdir(parents=True)
    teacher = teacher_of_plants().do("open_sample", value="line").do("select_model", card=1)
    teacher.add("number", measure="term 1", tolerance="0.0001").do(
        "set_homework", name="individual", value=True
    )
    (folder / "link.txt").write_text(link := teacher.link(), encoding="utf-8")
    (folder / f"plants{teachers_file.ENDING}").write_bytes(teacher.file())
    ada = Student(link, "Ada")
    slope = f"{np.polyfit(*ada.do('go_to_step', step=5).lab.table.frame.to_numpy().T, 1)[0]:.6f}"
    (folder / f"ada{hand_ins.ENDING}").write_bytes(ada.hand_in(23.5, "4321.75", "Slower", "Frost.", slope))
    (folder / f"zoe{hand_ins.ENDING}").write_bytes(
        Student(link, "Zoë").hand_in(30.0, "1", "Slower", "", slope)
    )
    for upload in map(load, SETTINGS.store.glob("*.json")):
        for path in (upload.path, upload.record) if upload.shared else ():
            shutil.copyfile(path, folder / "store" / path.name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as store:
        SETTINGS.store = Path(store)
        write(FORMATS / f"homework-{max(teachers_file.VERSION, hand_ins.VERSION)}")
