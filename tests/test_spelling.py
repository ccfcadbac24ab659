"""A misspelt key is refused with its line and the right spelling, and a model's names are documented."""

import re
import shutil

import harness
import numpy as np
from harness import INPUTS
from many_decks import Parts, open_decks

EXAMPLES = sorted(p for p in INPUTS.rglob("*.yaml") if p.parent.name != "models")
KEY = re.compile(r"(?:^ *(?:- )?|[{,] *)(\w+)(?:\([\w, ]*\))?:(?= |$)|[{}]")


def keys(text):
    """The line, the column and the path of each key. Blocks of statements have no colons."""
    outer = []
    for number, line in enumerate(text.splitlines()):
        line, braces = line.split("#")[0], []
        for found in KEY.finditer(line):
            if found[0][0] == "{":
                braces.append(None)
            if found[0] == "}":
                braces.pop()
            if not found[1]:
                continue
            if braces:
                braces[-1] = found[1]
            else:
                outer = [key for key in outer if key[0] < found.start(1)] + [(found.start(1), found[1])]
            yield number, found.start(1), [name for _, name in outer] + braces


def misspellings(word):
    """With a letter swapped, dropped, doubled or mistyped, or in the other case."""
    at = len(word) // 2
    ways = [
        word[: at - 1] + word[at] + word[at - 1] + word[at + 1 :] if at else word,
        word[:at] + word[at + 1 :] if len(word) > 3 else word,
        word[:at] + word[at] + word[at:],
        word[:at] + "q" + word[at + 1 :] if len(word) > 2 else word,
        word[0].swapcase() + word[1:],
    ]
    return [way for way in ways if way != word and way.isidentifier()]


def is_a_label(example, path):
    """Any name is right for a column of the history, or for a probe that changes no included one."""
    if path[0] == "probes":
        return len(path) == 2 and example.name != "survey.yaml"
    return path[:2] == ["history", "values"] and len(path) == 3


class Spelling(Parts):
    def test_each_key_of_each_example(self):
        copy = shutil.copytree(INPUTS, self.home / "inputs", ignore=shutil.ignore_patterns("models"))
        np.save(copy / "frames" / "frame.npy", np.zeros((512, 512), "u1"))
        trials = {}
        for example in EXAMPLES:
            text = example.read_text()
            lines, found = text.splitlines(keepends=True), list(keys(text))
            self.assertEqual(len(found), len(re.findall(r":\s", re.sub("#.*", "", text))), example)
            for line, column, path in found:
                ways = misspellings(path[-1])
                for wrong in [ways[len(trials) % len(ways)]] if harness.SANITIZED else ways:
                    changed = lines[line][:column] + wrong + lines[line][column + len(path[-1]) :]
                    deck = copy / example.relative_to(INPUTS).with_name(f"{example.stem}.{len(trials)}.yaml")
                    deck.write_text("".join([*lines[:line], changed, *lines[line + 1 :]]))
                    trials[deck] = (f"{line + 1}:{column + 1}", path, is_a_label(example, path))
        self.assertGreater(len(trials), 500)
        for (deck, (place, path, label)), (status, message) in zip(
            trials.items(), open_decks(trials), strict=True
        ):
            with self.subTest(deck.name, key=".".join(path)):
                self.assertEqual(status, 0 if label else 2, message)
                if not label:
                    self.assertRegex(
                        message, f"(?m)^{re.escape(str(deck))}:{place}: .*did you mean '{path[-1]}'"
                    )

    def test_either_the_key_or_its_use_may_be_the_misspelt_one(self):
        (self.home / "base.yaml").write_text("include: heat\ndefine: {sorce: 1}\n")
        self.assert_refused(
            [
                (
                    "parameters: {rate: 1}\nfields: {u: {initial: raet}}",
                    r"^\S+:2:23: unknown name 'raet'; did you mean 'rate'(.|\n)*:1:14: nothing uses 'rate'",
                ),
                (
                    "parameters: {m: 1}\nfields: {u: {initial: n*n}}",
                    r"^\S+:1:14: nothing uses 'm'; did you mean 'n'(.|\n)*:2:23: unknown name 'n'",
                ),
                ("include: base", "base.yaml:2:10: nothing uses 'sorce'; did you mean 'source'"),
                ("include: heat\nparameters: {tolerance:1}", "space after the colon"),
            ]
        )
        deck = self.deck("include: maxwell2d\ngrid: {cells: [24, 24]}\ntime: {steps: 0}\n")
        for setting, meant in (("fields.esp_r.initial=2", "eps_r"), ("define.wavlet(s)=s", "wavelet")):
            self.assertIn(f"mean '{meant}'", self.command("check", deck, "--set", setting, status=2).stderr)

    def test_names_that_only_look_misspelt(self):
        texts = ["{u0: {initial: u}}", "{_u: }", "{u2: }\nkernels: u2 = u^2"]
        self.assertEqual(self.answers(f"include: heat\nfields: {text}" for text in texts), [(0, "")] * 3)

    def test_each_name_of_a_model_is_documented_or_protected(self):
        """A definition must be documented even if it is protected, unless it starts with `_`."""
        manual = " ".join(page.read_text() for page in (harness.ROOT / "docs" / "models").iterdir())
        documented = re.findall(r"\w+", " ".join(re.findall("`([^`]*)`", manual.replace("```", ""))))
        for model in (INPUTS / "models").iterdir():
            text = model.read_text()
            protected = re.findall(r"\w+", re.search("(?m)^protect:(.*)", text)[1])
            for _, _, path in keys(text):
                if len(path) == 2 and path[0] in ("parameters", "define", "tables", "scalars"):
                    name, known = path[1], documented
                    if path[0] != "define":
                        name, known = re.sub("_[xyz]_(low|high)", "_x_low", name), documented + protected
                    self.assertTrue(name[0] == "_" or name in known, f"{model}: {name}")


if __name__ == "__main__":
    harness.main()
