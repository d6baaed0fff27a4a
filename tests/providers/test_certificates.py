"""HTTPS against a TLS server on loopback, whose certificate comes from a made-up authority."""

import datetime
import hashlib
import ipaddress
import ssl
import sys
import threading
from types import SimpleNamespace

import pytest
import truststore
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from nofluke.providers import certificates
from tests.providers.test_generate_content import generated
from tests.providers.test_vertex import write_key_file
from tests.support import Server

pytestmark = pytest.mark.slow

PEM = serialization.Encoding.PEM
AUTHORITY = x509.Name.from_rfc4514_string("CN=made-up authority")


def signed(subject, key, authority_key, *extensions):
    builder = x509.CertificateBuilder(
        issuer_name=AUTHORITY,
        subject_name=subject,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=datetime.datetime(2020, 1, 1),
        not_valid_after=datetime.datetime(2999, 1, 1),
    )
    # Python 3.13 and later require both identifiers.
    own_id = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
    authority_id = x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key())
    for extension in (own_id, authority_id, *extensions):
        builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
    return builder.sign(authority_key, hashes.SHA256()).public_bytes(PEM)


def name_for_openssl(name):
    """The file name under which OpenSSL looks for an authority in a folder. The name is in lower case."""
    digest = hashlib.sha1(name.public_bytes()[2:]).digest()  # without the header of the outer sequence
    return f"{int.from_bytes(digest[:4], 'little'):08x}.0"


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """The authority's file, and a context for a server on 127.0.0.1."""
    for variable in ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(variable, raising=False)
    authority_key, key = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())
    signs_certificates = x509.KeyUsage(*[False] * 5, True, True, False, False)
    is_authority = x509.BasicConstraints(ca=True, path_length=None)
    authority_file = tmp_path / "authorities" / name_for_openssl(AUTHORITY)
    authority_file.parent.mkdir()
    authority_file.write_bytes(
        signed(AUTHORITY, authority_key, authority_key, is_authority, signs_certificates)
    )

    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate = signed(x509.Name.from_rfc4514_string("CN=server"), key, authority_key, address)
    private = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "server.pem").write_bytes(certificate + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem")
    return SimpleNamespace(authority_file=authority_file, context=context)


@pytest.fixture
def https(tls):
    with Server() as server:
        server.socket = tls.context.wrap_socket(server.socket, server_side=True)
        server.url = server.url.replace("http:", "https:")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def macos(monkeypatch):
    monkeypatch.setattr(certificates, "sys", SimpleNamespace(platform="darwin"))


def test_an_unknown_authority_is_refused_with_advice(project, https):
    run = project.suite(target=https.model(), repeats=1).run()
    assert (run.counts, https.requests) == ((0, 0, 1), [])
    assert "or set SSL_CERT_FILE" in " ".join(run.err.split())


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "SSL_CERT_DIR"])
def test_the_users_own_authority_is_trusted(project, https, tls, monkeypatch, variable, platform):
    monkeypatch.setattr(certificates, "sys", SimpleNamespace(platform=platform))
    place = tls.authority_file if variable == "SSL_CERT_FILE" else tls.authority_file.parent
    monkeypatch.setenv(variable, str(place))
    assert project.suite(target=https.model(), repeats=1).run().counts == (1, 0, 0)


def test_a_certificate_for_another_host_is_refused(project, https, tls, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tls.authority_file))
    target = {"http": https.url.replace("127.0.0.1", "localhost")}
    assert (project.suite(target=target, repeats=1).run().counts, https.requests) == ((0, 0, 1), [])


@pytest.mark.skipif(sys.platform != "linux", reason="it replaces truststore's store for Linux")
def test_elsewhere_than_on_linux_truststore_decides(project, https, tls, macos, monkeypatch):
    assert type(certificates.tls_context()) is truststore.SSLContext
    assert project.suite(target=https.model(), repeats=1).run().counts == (0, 0, 1)

    # With no file of OpenSSL's, truststore turns to its own list of the system's files.
    no_paths = ssl.get_default_verify_paths()._replace(cafile=None, capath=None)
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: no_paths)
    monkeypatch.setattr("truststore._openssl._CA_FILE_CANDIDATES", [str(tls.authority_file)])
    assert project.suite(target=https.model(), repeats=1).run().counts == (1, 0, 0)


def test_googles_token_service_is_reached_with_the_same_certificates(
    project, server, token_service, tls, no_cloud_account, monkeypatch
):
    plain_accept = token_service.get_request

    def accept_with_tls():
        connection, address = plain_accept()
        return tls.context.wrap_socket(connection, server_side=True), address

    token_service.get_request = accept_with_tls
    token_service.script = lambda number: {"access_token": "made-up-9Xw4kq7Z", "expires_in": 3600}
    write_key_file(project, token_service.url.replace("http:", "https:"))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(project.folder / "account.json"))
    monkeypatch.setenv("SSL_CERT_FILE", str(tls.authority_file))
    server.script = lambda request: generated("good")
    assert project.suite(target=server.model("vertex:g"), repeats=1).run().counts == (1, 0, 0)
