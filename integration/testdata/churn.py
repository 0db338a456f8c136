"""churn.py SEED STEPS makes random changes below the current folder. churn.py alone describes it, and
churn.py exactly adds times and extended attributes."""
import hashlib, os, random, shutil, stat, sys


def names():
    found = []
    for top, folders, files in os.walk("."):
        found += [os.path.join(top, name) for name in folders + files]
    return sorted(found)


def describe(exactly):
    first = {}
    for name in names():
        s = os.lstat(name)
        content = ""
        if stat.S_ISLNK(s.st_mode):
            content = os.readlink(name)
        elif stat.S_ISREG(s.st_mode):
            content = hashlib.sha256(open(name, "rb").read()).hexdigest()
        xattrs = sorted(os.listxattr(name, follow_symlinks=False))
        more = [s.st_mtime_ns, [(key, os.getxattr(name, key, follow_symlinks=False)) for key in xattrs]] if exactly else []
        print(ascii(name), stat.filemode(s.st_mode), s.st_uid, s.st_gid, ascii(first.setdefault((s.st_dev, s.st_ino), name)), ascii(content), *more)


def churn(dice, steps):
    def old(suits=lambda mode: True):
        return dice.choice([name for name in names() if suits(os.lstat(name).st_mode)] or ["missing"])

    def new():
        folder = "." if dice.random() < 0.3 else old(stat.S_ISDIR)
        return os.path.join(folder, dice.choice(["a", "b", "c", "d e", "é", "x\n\udcff", "f.bak"]))

    def data():
        return dice.choice([b"", b"one\ntwo\n", b"no end", b"\r\n", b"\0" + dice.randbytes(90), b"%d\n" % dice.randrange(99) * 30000])

    def write(name, mode):
        with open(name, mode) as file:
            file.write(data())

    def save(name):
        write(name + ".tmp", "xb")
        os.rename(name + ".tmp", name)

    def swap(a, b):
        os.rename(a, "aside")
        os.rename(b, a)
        os.rename("aside", b)

    def file():
        return old(stat.S_ISREG)

    moves = [
        lambda: write(new(), "xb"), lambda: write(new(), "xb"), lambda: os.mkdir(new()), lambda: os.mkdir(new()),
        lambda: write(file(), dice.choice(["wb", "ab", "r+b"])), lambda: save(file()), lambda: os.truncate(file(), dice.randrange(9)),
        lambda: os.chmod(file(), dice.choice([0o644, 0o755, 0o600, 0o444])), lambda: os.chmod(old(stat.S_ISDIR), dice.choice([0o755, 0o700, 0o555])),
        lambda: os.symlink(dice.choice(["a", "../b", "/nowhere"]), new()), lambda: os.link(file(), new()), lambda: os.mkfifo(new()),
        lambda: os.rename(old(), new()), lambda: os.rename(old(), old()), lambda: swap(old(), old()),
        lambda: os.setxattr(old(), dice.choice(["user.a", "user.b"]), dice.randbytes(3), follow_symlinks=False),
        lambda: os.removexattr(old(), "user.a", follow_symlinks=False), lambda: os.utime(old(), (9, dice.randrange(1, 10**9)), follow_symlinks=False),
        lambda: os.unlink(old()), lambda: dice.random() < 0.3 and shutil.rmtree(old(stat.S_ISDIR), ignore_errors=True),
    ]
    for _ in range(steps):
        try:
            dice.choice(moves)()
        except OSError:
            pass


if len(sys.argv) < 3:
    describe(len(sys.argv) == 2)
else:
    churn(random.Random(int(sys.argv[1])), int(sys.argv[2]))
