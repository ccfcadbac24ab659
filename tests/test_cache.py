"""The cache of compiled code saves compiling again, and nothing that happens to it changes a result."""

import signal
from concurrent.futures import ThreadPoolExecutor

import harness

DECK = """
grid: {cells: [24, 16], periodic: [x, y]}
fields: {u: {initial: random()}}
kernels: u += 0.1*laplace(u)
time: {steps: 1}
"""


def entries(folder):
    """Each file's inode, which changes when the entry is stored again."""
    return {path: path.stat().st_ino for path in folder.iterdir()}


class Cache(harness.Case):
    def setUp(self):
        super().setUp()
        self.path, self.cache = self.deck(DECK), self.home / "cache"
        self.expected = self.solve(self.path).fields

    def assert_solves(self, **env):
        self.assert_same_bits(
            self.solve(self.path, env={"HALOSTEP_CACHE": str(self.cache), **env}).fields, self.expected
        )

    def test_a_parent_that_ignores_its_children(self):
        words = ["run", self.path, "--devices", harness.devices(1), "-o", "out"]
        env = {"HALOSTEP_CACHE": str(self.cache)}
        self.command(*words, env=env, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
        self.assert_same_bits(harness.read_fields(self.home / "out" / "latest.h5"), self.expected)

    def assert_cache_is_whole(self, folder):
        """It holds only entries, and a run takes all that it needs from them."""
        before = entries(folder)
        self.assertGreater(len(before), 1)
        for path in before:
            self.assertRegex(path.name, "^[0-9a-f]{32}$")
        self.assert_solves(HALOSTEP_CACHE=str(folder))
        self.assertEqual(entries(folder), before)

    def test_sixteen_cold_starts_at_once(self):
        with ThreadPoolExecutor(16) as pool:
            for start in [pool.submit(self.assert_solves) for _ in range(16)]:
                start.result()
        self.assert_cache_is_whole(self.cache)

    def test_a_damaged_entry_is_replaced(self):
        self.assert_solves()
        sound = {path: path.read_bytes() for path in self.cache.iterdir()}
        damages = {
            "truncated": lambda data: data[: len(data) // 2],
            "empty": lambda _: b"",
            "a bit changed": lambda data: data[:1] + bytes([data[1] ^ 1]) + data[2:],
            "another's": lambda data: next(other for other in sound.values() if other != data),
        }
        for name, damage in damages.items():
            with self.subTest(name):
                for path, data in sound.items():
                    path.write_bytes(damage(data))
                self.assert_solves()
                for path, data in sound.items():
                    self.assertTrue(path.read_bytes() != damage(data), f"{path.name} is still damaged")
                self.assert_cache_is_whole(self.cache)

    def test_an_entry_that_cannot_be_replaced_leaves_no_litter(self):
        self.assert_solves()
        for path in entries(self.cache):
            path.unlink()
            path.mkdir()
        before = entries(self.cache)
        self.assert_solves()
        self.assertEqual(entries(self.cache), before)

    def test_the_home_folder_is_used_but_not_needed(self):
        defaults = {"HALOSTEP_CACHE": "", "XDG_CACHE_HOME": ""}
        self.assert_solves(**defaults, HOME=str(self.home))
        self.assert_cache_is_whole(self.home / ".cache" / "halostep")
        # Permissions do not stop root, but nobody can make a folder in a file or in /proc.
        for home in (str(self.path), "/proc", ""):
            with self.subTest(home=home):
                self.assert_solves(**defaults, HOME=home)


if __name__ == "__main__":
    harness.main()
