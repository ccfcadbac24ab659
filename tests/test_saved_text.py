"""Decks, files of columns and lists of cases mean the same however they were saved, and in any locale."""

import os
import re
import subprocess

import harness
from many_decks import open_decks

DECK = """\
# A d\u00e9j\u00e0 vu
title: Caf\u00e9
include: donn\u00e9es/b\u00e2se
parameters:
  rate: 0.001  # per \u00b5s

grid: {cells: [5, 4], size: [2.5, 2]}
fields:
  u:
    initial: w(x) + 0.25*y
boundary: extend
kernels:
  - |
    loss = rate*u +  # \u00e9
      0.5
    u -= dt*loss
history:
  values: {total: integral(u)}
time:
  dt: 0.125
  steps: 2
"""
BASE = "tables:\n  w: {file: \u00e9t\u00e9 1.txt}\nprobes:\n  p: {of: u, file: \u00e9t\u00e9 1.txt}\n"
ROWS = "0 1\n0.5 1.125\n2 0.001\n"
CASES = "rate,time.dt\n0.001,0.125\n1.5,0.5\n"

SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: "\ufeff" + text,
    "trailing blanks": lambda text: text.replace("\n", "  \n") + "\n \n",
    "trailing tabs": lambda text: re.sub("(?<=.)\n", "\t\n", text),
    "no final newline": lambda text: text.rstrip(),
    "accents": lambda text: "# \u00c5ngstr\u00f6m; \u00e0, \u03bb\n" + text,
    "1.E-3": lambda text: text.replace("0.001", "1.E-3"),
    "1d-3": lambda text: text.replace("0.001", "1d-3"),
    "+.1D-02": lambda text: text.replace("0.001", "+.1D-02"),
}


def with_commas(text, separator):
    return re.sub(r"(?<=\d)\.", ",", re.sub("[ ,]", separator, text))


class SavedText(harness.Case):
    def save(self, deck=DECK, base=BASE, rows=ROWS, encoding="utf-8"):
        folder = self.home / f"\u00e7a {next(self.numbers)}"
        (folder / "donn\u00e9es").mkdir(parents=True)
        (folder / "donn\u00e9es" / "b\u00e2se.yaml").write_bytes(base.encode())
        (folder / "donn\u00e9es" / "\u00e9t\u00e9 1.txt").write_bytes(
            rows if type(rows) is bytes else rows.encode()
        )
        (folder / "d\u00e9ck.yaml").write_bytes(deck.encode(encoding))
        return folder / "d\u00e9ck.yaml"

    def test_decks_tables_and_probes(self):
        whole = self.solve(self.save())
        expected = whole.everything
        self.assertEqual(expected["p/position"].tolist(), [[0, 1], [0.5, 1.125], [2, 0.001]])
        decks = {name: self.save(way(DECK), way(BASE), way(ROWS)) for name, way in SAVED.items()}
        decks["UTF-16"] = self.save(encoding="utf-16")
        decks["markers"] = self.save(f"---\n{DECK}...\n")
        decks["brackets"] = self.save(
            DECK.replace("rate*u +", "(rate*u +").replace("0.5\n", "0.5) *\n      1\n")
        )
        for rows in [
            "x,y\n" + ROWS.replace(" ", ","),
            "\u03bb (nm);Wert 1\n" + with_commas(ROWS, ";"),
            "s\tw\n" + with_commas(ROWS, "\t"),  # whose 0,5 shows what 1,125 means
            '"x","y"\n"0","1"\n"0,5","1,125"\n"2","1,0E-3"\n',
            ("# d\u00e9j\u00e0\n" + ROWS).encode("latin-1"),
        ]:
            decks[rows] = self.save(rows=rows)
        for name, deck in decks.items():
            with self.subTest(name):
                self.assert_same_bits(self.solve(deck).everything, expected)
        for name in "CRLF", "BOM", "trailing blanks", "no final newline", "UTF-16", "markers", "brackets":
            with self.subTest(name, restarted=True):
                half = self.solve(decks[name], "time.steps=1")
                self.assert_same_bits(self.restart(half.folder, "time.steps=2").fields, whole.fields)

    def test_what_could_be_misread_is_refused(self):
        mistakes = [
            ("0\t1\n2\t1,500\n", "1.txt:2:3: the comma in '1,500' may be a decimal one, or mark thousands"),
            ('0,1\n2,"1,500"\n', "the comma in '1,500'"),
            ("0;0.5\n2;1,500\n", "the comma in '1,500'"),
            ("0;0,5\n2;1.500\n", "the point in '1.500'"),
            ("0;0,5\n2;1.500,25\n", "leave out the marks of thousands"),
            ("\u22121 0\n2 1\n", "1.txt:1:1: .*typographic minus"),
            ("\u20131 0\n2 1\n", "1.txt:1:1: .*dash"),
            ("\u00a01 0\n2 1\n", "1.txt:1:1: .*no-break space"),
            ("0 1e\u22123\n", "typographic minus"),
            ("NaN 0\n2 1\n", "1.txt:1:1: expected a finite number"),
            ("-Inf,0\n2,1\n", "1.txt:1:1: expected a finite number"),
            (ROWS.encode("utf-16"), "UTF-16"),
        ]
        answers = open_decks([self.save(rows=rows) for rows, _ in mistakes])
        for (rows, words), (status, message) in zip(mistakes, answers, strict=True):
            with self.subTest(rows):
                self.assertEqual(status, 2)
                self.assertRegex(message, words)

    def test_a_tab_in_any_indentation_is_named(self):
        lines = DECK.splitlines(keepends=True)
        decks = {
            self.save("".join([*lines[:n], lead + line.lstrip(" "), *lines[n + 1 :]])): n + 1
            for n, line in enumerate(lines)
            for lead in ("\t", " \t")
            if line[0] == " "
        }
        for line, (status, message) in zip(decks.values(), open_decks(decks), strict=True):
            with self.subTest(lines[line - 1]):
                self.assertEqual(status, 2)
                self.assertRegex(message, f"yaml:{line}:.*never with a tab")

    def sweep(self, cases, **options):
        folder = self.home / f"sweep{next(self.numbers)}"
        (self.home / "c\u00e1s.csv").write_bytes(cases.encode())
        words = ["sweep", self.save(), "--cases", "c\u00e1s.csv", "-o", folder, "--devices", "cpu:1"]
        self.command(*words, **options)
        return [path.read_text() for path in sorted(folder.glob("case_*/history.csv"))]

    def test_lists_of_cases(self):
        expected = self.sweep(CASES)
        self.assertEqual(len(set(expected)), 2)
        texts = [way(CASES) for way in SAVED.values()] + [with_commas(CASES, mark) for mark in ";\t"]
        texts += [
            "rate;time.dt\n1,0d-3;0,125\n1,500;,5\n",
            '\ufeff"rate","time.dt"\r\n"0.001",0.125\r\n1.5,0.5\r\n,\r\n',  # a spreadsheet's
            "rate;time.dt;\n0,001;0,125;\n1,5;0,5;",
            "# d\u00e9j\u00e0 vu\nrate\ttime.dt\n\n0.001\t0.125 \n 1,5\t0,5\n",
            "rate, time.dt\r0.001, 0.125\r1.5, 0.5\r",
        ]
        for text in texts:
            with self.subTest(text):
                self.assertEqual(self.sweep(text), expected)

    def test_a_host_whose_locale_has_a_decimal_comma(self):
        (self.home / "numbers").write_text(
            'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
        )
        subprocess.run(["localedef", "-c", "-i", "./numbers", "./comma"], cwd=self.home, capture_output=True)
        host = {
            "LD_PRELOAD": os.environ["HALOSTEP_HOST_LOCALE"],
            "ASAN_OPTIONS": "verify_asan_link_order=0",
            "LSAN_OPTIONS": "detect_leaks=0",  # setlocale's own, with LOCPATH
            "LOCPATH": str(self.home),
            "LC_ALL": "",
            "LANG": "C",
            "LC_NUMERIC": "comma",
        }
        deck = self.save(rows=with_commas(ROWS, ";"))
        found, expected = self.solve(deck, env=host, workers=2), self.solve(deck, workers=2)
        self.assert_same_bits(found.everything, expected.everything)
        self.assertIsInstance(found.report["time"], float)
        self.assert_same_bits(self.restart(found.folder, env=host).fields, expected.fields)
        self.assertEqual(self.sweep(with_commas(CASES, ";"), env=host), self.sweep(CASES))
        for words in (["--emit", "c"], ["--emit", "cuda"], ["--set", "time.steps=2.5"]):
            there, here = (self.command("check", deck, *words, status=None, env=env) for env in (host, None))
            self.assertEqual((there.stdout, there.stderr), (here.stdout, here.stderr))
        self.assertIn("but is 2.5", there.stderr)


if __name__ == "__main__":
    harness.main()
