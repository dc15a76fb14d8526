"""The guest's uses of tar, for an image that lacks it: `-c[S]f ARCHIVE [--no-recursion] PATH...` and `-xo[mp]f -`.

It words its complaints as GNU tar does, since the client reads them.
"""
import errno
import os
import stat
import sys
import tarfile

BLOCK = 512


def complain(path, text):
    name = "".join(chr(byte) if 32 <= byte < 127 and byte != 92 else "\\%03o" % byte for byte in os.fsencode(path))
    sys.stderr.write("tar: %s: %s\n" % (name, text))


def create(output, paths, recursive, sparse):
    """Goes on past what it cannot read, and says whether all went well."""
    whole = True
    for path in paths:
        try:
            facts = os.lstat(path)
            names = sorted(os.listdir(path)) if recursive and stat.S_ISDIR(facts.st_mode) else []
            link = os.readlink(path) if stat.S_ISLNK(facts.st_mode) else ""
            file = open(path, "rb", 0) if stat.S_ISREG(facts.st_mode) else None
        except OSError as error:
            complain(path, error.strerror)
            whole = False
            continue
        entry = tarfile.TarInfo(path)
        entry.mode, entry.mtime, entry.linkname = stat.S_IMODE(facts.st_mode), int(facts.st_mtime), link
        if file:
            with file:
                whole &= add_file(output, entry, file, sparse)
        elif link or stat.S_ISDIR(facts.st_mode):
            entry.type = tarfile.SYMTYPE if link else tarfile.DIRTYPE
            output.write(entry.tobuf(tarfile.PAX_FORMAT))
            whole &= create(output, [os.path.join(path, name) for name in names], recursive, sparse)
    return whole


def add_file(output, entry, file, sparse):
    facts = os.fstat(file.fileno())
    extents, holes = [(0, facts.st_size)], b""
    if sparse and facts.st_blocks * BLOCK < facts.st_size:
        extents = list(extents_of(file.fileno(), facts.st_size))
        holes = ("%d\n" % len(extents) + "".join("%d\n%d\n" % extent for extent in extents)).encode()
        holes += bytes(-len(holes) % BLOCK)
        records = {"major": "1", "minor": "0", "name": entry.name, "realsize": str(facts.st_size)}
        entry.pax_headers = {"GNU.sparse." + key: value for key, value in records.items()}
    entry.size = len(holes) + sum(length for _, length in extents)
    output.write(entry.tobuf(tarfile.PAX_FORMAT) + holes)
    missing = 0
    for offset, left in extents:
        file.seek(offset)
        while left:
            wanted = min(left, 1 << 16)
            data = b"" if missing else file.read(wanted)
            missing += 0 if data else wanted
            left -= output.write(data or bytes(wanted))
    output.write(bytes(-entry.size % BLOCK))
    if missing:
        complain(entry.name, "File shrank by %d bytes; padding with zeros" % missing)
    return not missing


def extents_of(descriptor, size):
    end = 0
    while end < size:
        try:
            start = min(os.lseek(descriptor, end, os.SEEK_DATA), size)
            end = min(os.lseek(descriptor, start, os.SEEK_HOLE), size)
        except OSError as error:
            # Either only a hole is left, or the file system cannot tell.
            start, end = size if error.errno == errno.ENXIO else end, size
        yield start, end - start


def extract(flags):
    umask = os.umask(0o022)
    os.umask(umask)
    folders = []
    with tarfile.open(fileobj=sys.stdin.buffer, mode="r|", errorlevel=2) as archive:
        archive.extraction_filter = lambda entry, _: entry
        for entry in archive:
            if os.path.lexists(entry.name) and not os.path.isdir(entry.name) or os.path.islink(entry.name):
                os.unlink(entry.name)
            if entry.islnk():
                os.makedirs(os.path.dirname(entry.name) or ".", exist_ok=True)
                os.link(entry.linkname, entry.name, follow_symlinks=False)
                continue
            archive.extract(entry, set_attrs=False)
            if entry.isdir():
                folders.append(entry)
            elif entry.isfile():
                set_attributes(entry, flags, umask)
    # Last, and deepest first, since a mode may forbid writing.
    for entry in sorted(folders, key=lambda entry: -len(entry.name)):
        set_attributes(entry, flags, umask)


def set_attributes(entry, flags, umask):
    os.chmod(entry.name, entry.mode if "p" in flags else entry.mode & ~umask)
    if "m" not in flags:
        os.utime(entry.name, (entry.mtime, entry.mtime))


def main(flags, archive, *words):
    if "x" in flags:
        return extract(flags)
    paths = [word for word in words if not word.startswith("--")]
    recursive = "--recursion" in words or "--no-recursion" not in words
    with open(1 if archive == "-" else archive, "wb") as output:
        whole = create(output, paths, recursive, "S" in flags)
        output.write(bytes(2 * BLOCK))
    return 0 if whole else 1


try:
    sys.exit(main(*sys.argv[1:]))
except (OSError, tarfile.TarError) as error:
    sys.exit("tar: %s" % (getattr(error, "strerror", None) or error))
