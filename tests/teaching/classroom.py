"""A teacher and their students, without a browser."""

import json

import numpy as np

from tests.components.client import Client

DAYS = np.arange(40)
GROWTH = 5 + 1.5 * DAYS - 2 * np.maximum(DAYS - 23, 0) + DAYS * DAYS % 7 / 10
PLANTS = "day,height,owner\n" + "".join(f"{d},{h},Secret{d}\n" for d, h in zip(DAYS, GROWTH, strict=True))


class Teacher(Client):
    def add(self, kind, **written):
        step = self.do("add_step").lab.analysis.homework.step
        self.do("ask_on_step", step=step, value=kind)
        for name, value in written.items():
            self.do("write_step", step=step, name=name, value=value)
        return self

    def link(self):
        return self.post("assign").json["link"]

    def file(self, kind="teacher"):
        return self.post("homework", {"kind": kind}).data

    def reopen(self, content):
        return self.do("open_teachers_file", key=self.store(content, "a.knotlab-teacher")["key"])

    def drop(self, files):
        bundle = json.dumps([[name, content.decode()] for name, content in files.items()]).encode()
        return self.do("add_hand_ins", key=self.store(bundle, "hand-ins.json")["key"])


class Student(Teacher):
    def __init__(self, link, name):
        super().__init__()
        self.token = link
        self.do("give_name", value=name)

    def answer(self, step, value):
        self.do("go_to_step", step=step)
        if isinstance(value, float):
            return self.do("move_knot", **self.knot(self.lab.selected[0].id), value=value)
        return self.do("answer_step", step=step, value=value)

    def hand_in(self, *answers):
        for step, value in enumerate(answers, 1):
            self.answer(step, value)
        return self.file("hand_in")


def teacher_of_plants():
    """Four steps on an upload: a knot near 23, the number 4321.75, the choice Slower, and free text."""
    page = Teacher().upload(PLANTS.encode(), "plants.csv").do("learn", value=":homework")
    page.do("remove_model", card=4).do("find_knots", card=3).add("knot", text="Place it.", tolerance="1.5")
    page.do("remove_model", card=3).add(
        "number", answer="4321.75", tolerance="0.125", points="2", why="Because."
    )
    return page.add("choice", choices="Faster\nSlower", answer="Slower").add("text", text="Why?")
