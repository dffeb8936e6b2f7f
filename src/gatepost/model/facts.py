"""What judging may ask about the world."""


class Facts:
    """Knows nothing. Subclasses in `gatepost.world` look at the disk, so that readers and rules never do.

    Paths are absolute and normalised. No method raises: what cannot be found out is `None` or empty.
    """

    project_root: str | None = None

    protected: tuple[str, ...] = ()
    """The files and folders of this gate: its policy, and its state with its keys."""

    state: str = ""
    """The state folder, which an agent may not read either."""

    sees_disk = False
    """Whether it can tell a missing file from one that it knows nothing of."""

    def content(self, path: str) -> str | None:
        """The text of a file, for applying an edit to it."""
        return None

    def real_path(self, path: str) -> str:
        """`path` with its symbolic links followed."""
        return path

    def written(self, path: str) -> tuple[str, ...]:
        """What a file that this session wrote earlier may hold now. Empty for any other file."""
        return ()

    def first_missing(self, path: str) -> str | None:
        """The shortest start of `path` at which there is certainly nothing."""
        return None

    def holds_mount(self, folder: str) -> bool:
        """Whether another file system is mounted at `folder` or in it."""
        return True

    def provides_import(self, module: str, folder: str) -> bool | None:
        """Whether the project declares or contains `module`, imported from a file in `folder`.

        `None` when the project declares nothing.
        """
        return None


class Elsewhere(Facts):
    """The call will run on another machine, so no file, variable or setting of this one may bear on its verdict.

    Vetting, which does look at this machine, tests for this class. It then asks only the addresses in the policy.
    """

    def __init__(self, home: str, project_root: str | None) -> None:
        self.home, self.project_root = home, project_root
