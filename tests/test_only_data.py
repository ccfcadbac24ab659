"""Nothing in a deck or a checkpoint becomes code, a shell's word or a path outside the results' folder."""

import ctypes
import json
import re
import shutil

import h5py
import harness
import numpy as np

# Words of C, C++ and CUDA, macros, the generated code's own names, and those of a checkpoint.
WORDS = """float int main double void if for const class template this asm NULL NAN M_PI errno linux __LINE__
__global__ threadIdx real stored index call uniforms dials tile done r j t0 v0_u hs_wrap HS_EACH ROWS
sin fma mean time deck scalars x_faces"""
NAMES = WORDS.split()

HOSTILE = [
    "*/ int broken = ; /*",
    '"); system("touch made"); //',
    "a\n#error injected\n",
    "ends in \\",
    "??/ %s%n",
    "$(touch made) `touch made`; touch made",
    "../../made",
    "=1+1,'-o",
]


class OnlyData(harness.Case):
    def test_any_name_serves_for_anything(self):
        """All are fields at first, and then each other kind takes a third of them, in turn."""

        def solve(fields, scalars=(), parameters=(), temporaries=(), **options):
            total = " + ".join(["0", *scalars, *parameters, *(f"{name}[y+1]" for name in temporaries)])
            lines = [f"{name} = {fields[0]}*{fields[0]}[x+1] + {n}" for n, name in enumerate(temporaries)]
            lines += [f"{name} = {name}[y-1]/2 + ({total})/1000" for name in fields]
            deck = {
                "grid": {"cells": [5, 6], "periodic": ["x", "y"]},
                "parameters": {name: n for n, name in enumerate(parameters)},
                "scalars": {name: n for n, name in enumerate(scalars)},
                "fields": {name: {"initial": n} for n, name in enumerate(fields)},
                "kernels": "\n".join(lines),
                "time": {"steps": 1},
            }
            result = self.solve(json.dumps(deck), **options)
            total = sum(range(len(scalars))) + sum(range(len(parameters))) + sum(range(len(temporaries)))
            for n, name in enumerate(fields):
                np.testing.assert_allclose(result.fields[name], n / 2 + total / 1000, err_msg=name)
            return result

        self.assert_same_bits(self.restart(solve(NAMES).folder).fields, solve(NAMES, plain=True).fields)
        for turn in range(3):
            solve(["u"], *(NAMES[(turn + kind) % 3 :: 3] for kind in range(3)))

    def test_names_that_yaml_or_a_checkpoint_might_mistake(self):
        """Unquoted, and on faces, whose coordinates are saved beside them. A line has no axis z."""
        names = ["no", "null_", "x_face", "z", "sin"]
        fields = "".join(f"  {name}: {{initial: {i}, stagger: x}}\n" for i, name in enumerate(names))
        kernels = "".join(f"  - {name} += {name}*sin(0) + 1\n" for name in names)
        deck = f"grid: {{cells: 4}}\nfields:\n{fields}kernels:\n{kernels}time: {{steps: 2}}\n"
        found = {name: values[0] for name, values in self.solve(deck).fields.items()}
        self.assertEqual(found, {name: i + 2 for i, name in enumerate(names)})

    def hostile_deck(self, texts, files):
        for name in files:
            (self.home / f"{name}.txt").write_text("0 1\n4 3\n")
            np.save(self.home / f"{name}.npy", np.arange(4))
        return {
            "title": "".join(texts),
            "grid": {"cells": 4},
            "tables": {f"w{n}": {"file": f"{name}.txt"} for n, name in enumerate(files)},
            "fields": {
                f"u{n}": {"units": text, "initial": {"file": f"{name}.npy"}}
                for n, (text, name) in enumerate(zip(texts, files, strict=True))
            },
            "kernels": [
                {"name": text, "do": f"u{n} += w{n}(x) # {text.splitlines()[0]}"}
                for n, text in enumerate(texts)
            ],
            "require": {text: {"that": 1, "message": text} for text in texts},
            "history": {"values": {text.replace("\n", " "): "sum(u0)" for text in texts}},
            "probes": {name: {"of": "u0", "at": 1} for name in ["..", *files]},
            "time": {"steps": 1},
        }

    def test_text_stays_text(self):
        files = [text.replace("/", "|") for text in HOSTILE]
        plain = [f"n{n}" for n in range(len(HOSTILE))]
        decks = [
            self.deck(json.dumps(self.hostile_deck(*pair))) for pair in ((HOSTILE, files), (plain, plain))
        ]
        language = "c" if harness.BACKEND == "cpu" else "cuda"
        self.assertEqual(*(self.command("check", deck, "--emit", language).stdout for deck in decks))
        before, folder = set(self.home.rglob("*")), self.home / "a" / "b" / "$(touch made) 'out'"
        self.command("run", decks[0], "-o", folder, "--devices", harness.devices(1))
        self.resume(folder, "time.steps=2", workers=1)
        made = {path for path in set(self.home.rglob("*")) - before if not path.is_dir()}
        self.assertEqual({path.parent for path in made}, {folder})
        self.assertEqual([path.name for path in made if re.search("made|broken", path.name)], [])
        with h5py.File(folder / "latest.h5") as file:
            for n, text in enumerate(HOSTILE):
                np.testing.assert_array_equal(file[f"u{n}"], np.arange(4) * 2 + 2.5)
                self.assertIn(file[f"u{n}"].attrs["units"], (text, text.encode()))
        self.assertIn(",\"'=1+1,'-o\"", (folder / "history.csv").read_text())

    def test_a_name_is_a_plain_word(self):
        for section in ("fields", "scalars", "parameters", "define", "tables"):
            for name in ("a*/b", "../u"):
                deck = {"grid": {"cells": 4}, "fields": {"u": {}}, "time": {"steps": 1}, section: {name: "1"}}
                self.assertRegex(
                    self.command("check", self.deck(json.dumps(deck)), status=2).stderr, r":1:\d+: "
                )

    def test_a_checkpoint_names_no_other_file(self):
        xxh64 = ctypes.CDLL("libxxhash.so.0").XXH64
        xxh64.restype, xxh64.argtypes = ctypes.c_uint64, (ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64)
        deck = "grid: {cells: 4}\nfields: {u: {initial: %s}}\ntime: {steps: 0}\n"
        saved = self.solve(deck % "x").folder / "latest.h5"
        (self.home / "other.yaml").write_text("title: private\n")
        (self.home / "rows").write_text("0 1\n")
        (self.home / "places").write_text("1\n")
        np.save(self.home / "u.npy", np.zeros(4))

        def holding(text):
            path = shutil.copy(saved, self.home / "changed.h5")
            with h5py.File(path, "r+") as file:
                file.attrs.create("deck", text.encode(), dtype=h5py.string_dtype(length=len(text)))
                file.attrs["deck_xxh64"] = np.uint64(xxh64(text.encode(), len(text), 0))
            return path

        for more in (
            "include: other",
            "include: heat",
            "tables: {w: {file: rows}}",
            "probes: {p: {of: u, file: places}}",
        ):
            with self.subTest(more):
                message = self.command("restart", holding(deck % 0 + more), "-o", "out", status=2).stderr
                self.assertIn("may read no other file", message)
        for name in ("u.npy", "absent.npy"):
            found = self.restart(holding(deck % f"{{file: {name}}}"), "tables.w.file=rows")
            np.testing.assert_array_equal(found.fields["u"], np.arange(4) + 0.5)
        # A saved deck is spared a check that its run may have passed by.
        self.restart(holding(deck % 0 + "tables: {w: {points: [[0, 1], [1, 2]]}}\nparameters: {k: w}"))


if __name__ == "__main__":
    harness.main()
