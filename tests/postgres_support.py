"""A PostgreSQL of the tests' own. With GATEPOST_TEST_POSTGRES=1, the tests that need it cannot be skipped."""

import glob
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from importlib.util import find_spec

import pytest

from gatepost.record.recorder import Recorder

PASSWORD = "only-for-tests"

_SETTINGS = "-c listen_addresses=127.0.0.1 -c unix_socket_directories= -c shared_buffers=32MB"
_REPLACE_IN_BYTES = """
CREATE OR REPLACE FUNCTION replace(bytea, text, text) RETURNS bytea LANGUAGE sql
AS $$ SELECT convert_to(replace(convert_from($1, 'UTF8'), $2, $3), 'UTF8') $$
"""


def programs():
    """The folder of initdb and pg_ctl."""
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    return found and os.path.dirname(os.path.realpath(found))


class Cluster:
    """Without `fsync`, what it has committed still survives any stop, since the machine stays up."""

    def __init__(self, fsync="off"):
        self._settings = f"{_SETTINGS} -c fsync={fsync}"
        self._user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
        self._folder = tempfile.mkdtemp(prefix="gatepost-postgres-")
        self._numbers = itertools.count()
        self.is_running = False
        if self._user:
            shutil.chown(self._folder, self._user)
        with open(f"{self._folder}/password", "w") as file:
            file.write(PASSWORD)
        os.chmod(file.name, 0o644)
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.port = free.getsockname()[1]
        self._run("initdb", "-U", "gatepost", "-A", "password", "--pwfile=password", "-E", "UTF8", "--no-locale", "-N")

    def start(self):
        if not self.is_running:
            self._run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-p {self.port} {self._settings}")
            self.is_running = True

    def stop(self, mode="fast"):
        """The mode `immediate` is a crash."""
        if self.is_running:
            self._run("pg_ctl", "stop", "-w", "-m", mode)
            self.is_running = False

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    def remove(self):
        self.stop("immediate")
        shutil.rmtree(self._folder)

    def url(self, name):
        return f"postgresql://gatepost:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def create_database(self, options=""):
        name = f"test_{next(self._numbers)}"
        run_sql(self.url("postgres"), f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def drop_database(self, url):
        run_sql(self.url("postgres"), f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _run(self, program, *arguments):
        command = [f"{programs()}/{program}", "-D", f"{self._folder}/data", *arguments]
        ran = subprocess.run(command, user=self._user, cwd=self._folder, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr


def run_sql(url, statement, *values):
    """Run a statement with `?` placeholders from outside the product, and give its rows."""
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        if "replace(" in statement:
            connection.execute(_REPLACE_IN_BYTES)
        cursor = connection.execute(statement.replace("%", "%%").replace("?", "%s"), values)
        return cursor.fetchall() if cursor.description else []


@pytest.fixture(scope="session")
def postgres():
    """One cluster for each process of the test run, started when a test first needs it."""
    if not (programs() and find_spec("psycopg")):
        missing = pytest.fail if os.environ.get("GATEPOST_TEST_POSTGRES") == "1" else pytest.skip
        missing("needs PostgreSQL (initdb and pg_ctl) and the postgres extra")
    cluster = Cluster()
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.remove()


@pytest.fixture
def postgres_url(postgres):
    """An empty database. The test may leave the cluster stopped."""
    url = postgres.create_database()
    yield url
    postgres.start()
    postgres.drop_database(url)


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    """The second argument of a `Recorder`, for each engine."""
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else None


def pytest_configure(config):
    config.addinivalue_line("markers", "embedded_only: among tests that use `engine`, one that is about local files")


def pytest_collection_modifyitems(items):
    def is_meaningless(item):
        return item.get_closest_marker("embedded_only") and item.callspec.params["engine"] == "postgres"

    items[:] = [item for item in items if not is_meaningless(item)]


@pytest.fixture(params=["sqlite", "postgres"])
def engine(request, state_home, monkeypatch):
    """Run a test of the embedded store once more, with each gate and command of this process on PostgreSQL."""
    if request.param == "sqlite":
        yield "sqlite"
        return
    url, plain, made = request.getfixturevalue("postgres_url"), Recorder.__init__, []

    def on_postgres(self, folder, database=None):
        plain(self, folder, url if folder == str(state_home) else database)
        made.append(self)

    monkeypatch.setattr(Recorder, "__init__", on_postgres)
    monkeypatch.setenv("GATEPOST_DATABASE_URL", url)
    yield "postgres"
    for recorder in made:
        recorder.close()


both_stores = pytest.mark.usefixtures("engine")
embedded_only = pytest.mark.embedded_only


def url_in_place_of(state):
    """The database that `engine` has put in the place of this state folder, if any."""
    return os.environ.get("GATEPOST_DATABASE_URL") if str(state) == os.environ["GATEPOST_HOME"] else None
