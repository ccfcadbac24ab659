"""`halostep new`."""

import re

import harness
from harness import INPUTS
from many_decks import open_decks


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class New(harness.Case):
    def test_each_example_is_listed_and_works_alone(self):
        titles = dict(re.findall(r"(?m)^  (\S+) +(.*)", self.command("new").stdout))
        self.assertEqual(files_in(self.home), {})
        self.assertLessEqual(
            {path.stem for path in INPUTS.glob("*.yaml")} | {"survey", "frames"}, set(titles)
        )
        self.assertNotIn("models", titles)
        self.assertEqual(titles["sod"], "Sod's shock tube")
        top, decks = self.home, []
        for name in titles:
            self.home = top / name
            self.home.mkdir()
            printed = self.command("new", name).stdout
            copies = files_in(self.home)
            self.assertEqual(sorted(re.findall(r"wrote (.*)", printed)), sorted(copies))
            self.assertEqual(copies, {file: (INPUTS / file).read_bytes() for file in copies})
            decks += self.home.rglob("*.yaml")
        self.assertEqual(set(files_in(top / "sod")), {"sod.yaml"})
        self.assertEqual(
            set(files_in(top / "survey")), {"survey/survey.yaml", "survey/shots.csv", "seismic_shot.yaml"}
        )
        decks.remove(top / "frames" / "frames" / "filter.yaml")  # which is given its frames
        self.assertEqual(open_decks(decks), [(0, "")] * len(decks))

    def test_nothing_is_overwritten(self):
        for name, obstacle in [
            ("sod", "sod.yaml"),
            ("survey", "seismic_shot.yaml"),
            ("survey", "survey"),
            ("frames", "frames/filter.yaml"),
        ]:
            with self.subTest(obstacle):
                (self.home / obstacle).parent.mkdir(exist_ok=True)
                (self.home / obstacle).write_text("mine")
                self.assertIn(f"'{obstacle}' exists", self.command("new", name, status=2).stderr)
                self.assertEqual(files_in(self.home), {obstacle: b"mine"})
                (self.home / obstacle).unlink()
        (self.home / "sod.yaml").symlink_to("nowhere")
        self.command("new", "sod", status=2)
        self.assertFalse((self.home / "nowhere").exists())

    def test_an_included_example_may_be_there_already(self):
        self.command("new", "seismic_shot.yaml")
        self.assertNotIn("seismic_shot", self.command("new", "survey").stdout)
        self.assertEqual(len(files_in(self.home)), 3)

    def test_an_unknown_name(self):
        self.assertIn("did you mean 'dam_break'", self.command("new", "dambreak", status=2).stderr)
        for name in ("weather", "", "models", "../inputs/sod", "survey/survey"):
            self.assertIn("there is no example", self.command("new", name, status=2).stderr)
        self.assertEqual(files_in(self.home), {})


if __name__ == "__main__":
    harness.main()
