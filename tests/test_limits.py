"""Past each limit of docs/decks.md comes a quick refusal, in little memory."""

import resource

import harness
from many_decks import open_decks

SMALL = {"grid": "{cells: [8, 6]}", "fields": "{u: }", "boundary": "extend", "time": "{steps: 1}"}


def deck(**keys):
    return "".join(f"{key}: {value}\n" for key, value in (SMALL | keys).items())


def many(pattern, count):
    return ", ".join(pattern.format(i=i, next=i + 1) for i in range(count))


def mapping(pattern, count, more=""):
    return "{" + more + many(pattern, count) + "}"


def block(line, count, first, last):
    return "|\n  " + "\n  ".join([first, *(line.format(i=i) for i in range(count)), last])


def cap():
    """A sanitizer takes a vast address space, so it has a cap of its own."""
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
    if not harness.SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


class Limits(harness.Case):
    def assert_refused(self, trials):
        env = {"ASAN_OPTIONS": "hard_rss_limit_mb=2048:quarantine_size_mb=16"}
        for words, text in trials:
            with self.subTest(words):
                before = resource.getrusage(resource.RUSAGE_CHILDREN)
                [(status, message)] = open_decks([self.deck(text)], preexec_fn=cap, env=env, timeout=120)
                after = resource.getrusage(resource.RUSAGE_CHILDREN)
                self.assertEqual(status, 2, message)
                self.assertRegex(message, words)
                self.assertIn("limit", message)
                self.assertLess(sum(after[:2]) - sum(before[:2]), 20 if harness.SANITIZED else 4)

    def test_yaml(self):
        self.assert_refused(
            [
                ("4 MiB", deck() + "#" * (4 << 20)),
                ("64 levels", "title: " + "[" * 1000000),
                ("64 levels", mapping("a{next}: &a{next} [*a{i}]", 70, "a0: &a0 1, ")),
                ("200000 values", mapping("a{next}: &a{next} [*a{i}, *a{i}]", 60, "a0: &a0 1, ")),
                ("48 MiB", mapping("a{i}: *a", 600, f"a: &a {'x' * 100000}, ")),
            ]
        )

    def test_includes(self):
        for i in range(20):
            (self.home / f"chain{i}.yaml").write_text(f"include: chain{i + 1}\n")
            (self.home / f"tree{i}.yaml").write_text(f"include: [{many(f'tree{i + 1}', 9 * (i < 10))}]\n")
        (self.home / "empty.yaml").write_text("title: nothing\n")
        (self.home / "wide.yaml").write_text(f"parameters: {mapping('p{i}: 1', 5000)}\n")
        (self.home / "long.yaml").write_text(f"kernels: [included, &k {'x' * 10000}, {many('*k', 3000)}]\n")
        self.assert_refused(
            [
                ("16 deep", deck(include="chain0")),
                ("256 in all", deck(include="tree0")),
                ("1000000 values", deck(include=f"[wide, {many('empty', 200)}]")),
                ("64 MiB", deck(include=f"[{many('long', 200)}]")),
            ]
        )

    def test_counts(self):
        self.assert_refused(
            [
                ("1001 fields", deck(fields=mapping("f{i}: ", 1001))),
                ("1001 scalars", deck(scalars=mapping("s{i}: ", 1001))),
                ("1001 tables", deck(tables=mapping("w{i}: {{file: w}}", 1001))),
                ("1001 kernels", deck(kernels=f"[{many('u += 1', 1001)}]")),
                ("1001 requirements", deck(require=mapping("r{i}: ", 1001))),
                ("10001 parameters", deck(parameters=mapping("p{i}: 1", 10001))),
                ("10001 definitions", deck(define=mapping("f{i}: 1", 10001))),
                ("10001 values", deck(history=f"{{values: {mapping('h{i}: 1', 10001)}}}")),
                ("101 probes", deck(probes=mapping("p{i}: ", 101))),
                ("1e\\+27 cells", deck(grid="{cells: [1e9, 1e9, 1e9]}")),
                ("1.84e\\+19 cells", deck(grid="{cells: [2^22, 2^21, 2^21]}")),
                ("steps away", deck(time="{dt: 1e-300, end: 1}")),
            ]
        )
        counts = ["2^32 + 8", "2^63", "2^64 + 8", "1e300"]
        for status, message in open_decks([self.deck(deck(grid=f"{{cells: {n}}}")) for n in counts]):
            self.assertEqual(status, 2)
            self.assertIn("must be from 1 to 1000000000", message)

    def test_expressions(self):
        def kernel(text, **keys):
            return deck(kernels=text, **keys)

        comment = "1 #" + "-" * 100000
        self.assert_refused(
            [
                ("128 characters", kernel("u = " + "1" * 129)),
                ("200 levels", kernel("u = " + "(" * 100000)),
                ("200 levels", kernel("u = " + "-" * 100000)),
                ("chain of operations", kernel("u = " + "x+" * 5000 + "x")),
                ("chain of parameters", deck(parameters=mapping("p{i}: p{next} + 1", 5000, "p5000: 1, "))),
                (
                    "chain of definitions",
                    kernel("u = f5000", define=mapping("f{next}: f{i}", 5000, "f0: 1, ")),
                ),
                ("with its temporaries", kernel(block("w = sin(w)", 5000, "w = u", "u = w"))),
                ("2000000 parts", kernel("u = f60", define=mapping("f{next}: f{i} + f{i}", 60, "f0: 1, "))),
                ("2000000 parts", kernel("u = " + "sum_axes(a, " * 30 + "u" + ")" * 30)),
                ("expressions are past", deck(define=mapping("f{i}: *a", 50, f"a: &a '{comment}', "))),
                ("64 cells", kernel("u = u[x+1e18]")),
                ("64 cells", kernel("u = u[x+40][x+40]")),
                ("64 cells", kernel(block("w = laplace(w, 16)", 1000, "w = u", "u = w"))),
                ("10000 statements", kernel(block("u = u[x+1]", 10001, "", ""))),
                ("256 different", kernel(block("u += x*sin(t + {i})", 300, "", ""))),
            ]
        )

    def test_files_of_columns(self):
        (self.home / "rows").write_text("0 0\n" * 1000001)
        (self.home / "long").write_text("0 0 #" + "-" * (8 << 20))
        self.assert_refused(
            [
                ("32 MiB", deck(tables="{w: {file: /dev/zero}}")),
                ("rows:100001:1", deck(tables="{w: {file: rows}}")),
                ("128 MiB", deck(tables=mapping("w{i}: {{file: long}}", 1000))),
            ]
        )

    def test_the_longest_chain_that_is_allowed(self):
        self.command("check", self.deck(deck(kernels="u = " + "x+" * 3990 + "x")), "--emit", "c")


if __name__ == "__main__":
    harness.main()
