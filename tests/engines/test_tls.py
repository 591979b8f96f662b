"""MySQL's TLS options, against a MariaDB of our own.

It is reached by its socket, so a URL's host is never looked up: it is only what the certificate must say.
"""

import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from c50compile.engines.queries import read_query
from c50compile.engines.servers import own_server, throwaway_server
from c50compile.support.errors import Unavailable
from tests.helpers.engines import commit, do_without, only

x509 = pytest.importorskip("cryptography.x509")


def certify(folder, name, issuer=None):
    """Write NAME.pem and NAME.key. With no issuer, it is an authority."""
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={name}")
    issuer_key, issuer_name = issuer or (key, subject)
    now, day, pem = datetime.now(UTC), timedelta(days=1), serialization.Encoding.PEM
    certificate = (
        x509.CertificateBuilder(issuer_name, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - day)
        .not_valid_after(now + day)
        .add_extension(x509.BasicConstraints(ca=issuer is None, path_length=None), critical=True)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
        .sign(issuer_key, hashes.SHA256())
    )
    (folder / f"{name}.pem").write_bytes(certificate.public_bytes(pem))
    (folder / f"{name}.key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return key, subject


@pytest.fixture(scope="module")
def secured():
    """The server's URL, and the folder of certificates. The server's own is for localhost."""
    with tempfile.TemporaryDirectory(prefix="c50compile-") as name:
        folder = Path(name)
        authority = certify(folder, "ours")
        certify(folder, "localhost", authority)
        certify(folder, "client", authority)
        certify(folder, "theirs")
        for path in (folder, *folder.iterdir()):
            path.chmod(0o755)  # The server may run as another user.
        files = {"ca": "ours.pem", "cert": "localhost.pem", "key": "localhost.key"}
        try:
            with throwaway_server(
                "mysql", [f"--ssl-{key}={folder / file}" for key, file in files.items()]
            ) as url:
                yield url, folder
        except Unavailable as absence:
            do_without(str(absence))


@pytest.fixture
def is_encrypted(secured, monkeypatch):
    url, folder = secured
    monkeypatch.chdir(folder)

    def connect(options, host="localhost", user="root"):
        given = url.replace("root@/test", f"{user}@{host}/") + "&" + options
        return read_query(given, "SHOW SESSION STATUS LIKE 'Ssl_cipher'")[1][0].as_py() != ""

    return connect


@pytest.mark.parametrize(
    ("options", "host"),
    [
        ("ssl_ca=ours.pem", "localhost"),
        ("ssl-ca=ours.pem&ssl-mode=VERIFY_IDENTITY", "localhost"),
        ("ssl_ca=ours.pem&ssl=true", "localhost"),
        ("ssl_ca=ours.pem&ssl-mode=VERIFY_CA", "other.invalid"),
        ("ssl-mode=REQUIRED", "other.invalid"),
    ],
)
def test_these_connect_with_tls(is_encrypted, options, host):
    assert is_encrypted(options, host)


@pytest.mark.parametrize(
    ("options", "host", "message"),
    [
        ("ssl_ca=theirs.pem", "localhost", "certificate verify failed"),
        ("ssl_ca=theirs.pem&ssl-mode=REQUIRED", "localhost", "certificate verify failed"),
        ("ssl_ca=theirs.pem&ssl-mode=VERIFY_CA", "localhost", "certificate verify failed"),
        ("ssl_ca=ours.pem", "other.invalid", "Hostname mismatch"),
        ("ssl=true", "localhost", "certificate verify failed"),
        ("ssl-mode=VERIFY_IDENTITY", "localhost", "certificate verify failed"),
        ("ssl_ca=absent.pem", "localhost", "absent.pem"),
        ("ssl_ca=", "localhost", "ssl_ca"),
        ("ssl_ca=ours.pem&ssl=false", "localhost", "leave one out"),
        ("ssl-mode=REQIURED", "localhost", "one of"),
    ],
)
def test_these_are_refused(is_encrypted, options, host, message):
    with pytest.raises(Unavailable, match=message):
        is_encrypted(options, host)


def test_tls_can_be_turned_off(is_encrypted):
    assert not is_encrypted("ssl-mode=DISABLED")


@pytest.mark.parametrize("options", ["", "&ssl-mode=REQUIRED"])
def test_an_authority_in_an_option_file_is_verified_too(is_encrypted, options, tmp_path):
    (tmp_path / "my.cnf").write_text("[client]\nssl-ca=theirs.pem\n")
    with pytest.raises(Unavailable, match="certificate verify failed"):
        is_encrypted(f"read_default_file={tmp_path}/my.cnf{options}")


def test_a_clients_certificate_is_sent(secured, is_encrypted):
    commit(secured[0], "CREATE USER certified@localhost REQUIRE X509")
    for authority in ("", "&ssl_ca=ours.pem"):
        assert is_encrypted(f"ssl_cert=client.pem&ssl_key=client.key{authority}", user="certified")
    with pytest.raises(Unavailable, match="denied"):
        is_encrypted("ssl_ca=ours.pem", user="certified")


@only("mysql")
@pytest.mark.parametrize("options", ["ssl-mode=REQUIRED", "ssl=true"])
def test_a_server_without_tls_is_refused_when_tls_is_asked_for(dialect, options):
    url = own_server(dialect)
    with pytest.raises(Unavailable, match="SSL"):
        read_query(f"{url}&{options}", "SELECT 1")
